---
# Dedicated servers, then etcd apart from the control plane, then an external etcd.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
