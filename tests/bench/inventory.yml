---
all:
  vars:
    cilium_l2_pools: [198.18.0.200-198.18.0.209]
    cilium_l2_ingress_vip: 198.18.0.205
    rke2_audit_policy: tests/bench/audit-policy.yml
