---
all:
  vars:
    rke2_timeout: 120
    cilium_l2_pools:
      - 198.18.0.200-198.18.0.209
      - name: games
        addresses: [198.18.0.224/29]
        selector:
          pool: games
    cilium_l2_interfaces: [^eth]
    cilium_l2_ingress_vip: 198.18.0.205
