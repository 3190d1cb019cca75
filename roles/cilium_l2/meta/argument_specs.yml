---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Give LoadBalancer Services addresses on the LAN, through Cilium
    description: Needs a cluster that the role rke2 or rke2_server made, and its servers in the play.
    options:
      cilium_l2_pools:
        description:
          - Addresses for Services. An entry is a CIDR, C(first-last) or one address.
          - Or it is a pool of its own, a map with C(name), C(addresses) and, optionally, a C(selector) of Service labels.
        type: list
        elements: raw
        default: []
      cilium_l2_interfaces:
        description: Regular expressions for the interfaces that announce. Empty for all that Cilium uses.
        type: list
        elements: str
        default: []
      cilium_l2_probe_host:
        description:
          - An inventory host, or V(localhost), from which the ingress address is tried. V(none) tries nothing.
          - V(auto) is the controller if it is on the nodes' network, and else a node that does not announce the address.
        type: str
        default: auto
      cilium_l2_ingress_vip:
        description: The fixed address of the ingress. One outside the pools gets a pool of its own.
        type: str
