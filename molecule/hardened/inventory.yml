---
all:
  vars:
    rke2_timeout: 120
    rke2_host_config:
      profile: cis
      data-dir: /srv/rke2
    rke2_audit_policy: molecule/hardened/audit-policy.yml
    rke2_environment:
      HTTP_PROXY: http://198.18.0.2:3128
      HTTPS_PROXY: http://198.18.0.2:3128
    rke2_api_vip: 198.18.0.100
    cilium_l2_pools: [198.18.0.200-198.18.0.209]
    cilium_l2_ingress_vip: 198.18.0.205
