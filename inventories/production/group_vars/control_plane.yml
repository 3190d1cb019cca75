---
rke2_host_config:
  disable-etcd: true
