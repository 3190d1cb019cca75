---
# Kubernetes 1.33 to 1.34 on three servers, under a client that writes throughout.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [create, verify, destroy]
