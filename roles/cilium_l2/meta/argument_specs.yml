---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Give LoadBalancer Services addresses on the LAN, through Cilium
    description: The cluster must have been created by the role rke2 or rke2_server, and its servers must be in the play.
    options:
      cilium_l2_pools:
        description:
          - The addresses that LoadBalancer Services can get. An entry is a CIDR, a range written C(first-last), or one address.
          - >-
            An entry can also be a map that defines a separate pool, with C(name), C(addresses) and optionally a C(selector) that
            matches Services by their labels.
        type: list
        elements: raw
        default: []
      cilium_l2_interfaces:
        description: >-
          Regular expressions that match the interfaces on which nodes announce the addresses. If empty, every interface that Cilium
          uses announces them.
        type: list
        elements: str
        default: []
      cilium_l2_probe_host:
        description:
          - >-
            The machine that sends test requests to the ingress address: an inventory host, or V(localhost) for the controller.
            V(none) skips the test.
          - V(auto) uses the controller if it is on the nodes' network, and otherwise a node that does not announce the address.
        type: str
        default: auto
      cilium_l2_ingress_vip:
        description: A fixed address for the ingress controller. It need not be in O(cilium_l2_pools).
        type: str
