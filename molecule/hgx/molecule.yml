---
# An HGX host: Fabric Manager, MIG, and a new driver with a new kernel.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --gpus 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
