---
rke2_host_config:
  disable-apiserver: true
  disable-controller-manager: true
  disable-scheduler: true
