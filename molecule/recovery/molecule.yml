---
# Rotation, removal and restore on three servers.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
