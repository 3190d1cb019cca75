---
all:
  vars:
    rke2_timeout: 90
    rke2_token: MARKER-of-the-token
    rke2_registries:
      configs:
        registry.lab: {auth: {username: puller, password: MARKER-of-the-registry}}
    rke2_environment:
      HTTPS_PROXY: http://site:MARKER-of-the-proxy@198.18.0.2:3128
    rke2_server_config:
      etcd-arg: [quota-backend-bytes=16000000]
