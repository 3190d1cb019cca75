---
# Updates, reboots, maintenance and a new encryption key on three servers, under a client that writes.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
