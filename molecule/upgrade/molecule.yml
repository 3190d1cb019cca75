---
# Kubernetes 1.33 to 1.34 on three servers, under a client that writes throughout.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
