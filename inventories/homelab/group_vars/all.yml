---
# Where AWX finds the files beside this inventory, from the top of the project.
rke2_files_dir: inventories/homelab

# ca_file is a path on the controller, and is copied to every node. Replace the example with your CA's certificate.
rke2_registries:
  mirrors:
    registry.arpa:
      endpoint:
        - https://registry.arpa
  configs:
    registry.arpa:
      tls:
        ca_file: files/registry-ca.crt

# Free addresses on the nodes' LAN, outside the DHCP range.
cilium_l2_pools:
  - 203.0.113.200-203.0.113.220
cilium_l2_ingress_vip: 203.0.113.200
