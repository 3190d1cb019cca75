---
all:
  vars:
    rke2_timeout: 120
    rke2_api_vip: 198.18.0.100
    rke2_server_config:
      ingress-controller: traefik
