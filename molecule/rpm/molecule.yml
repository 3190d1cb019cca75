---
# Hosts with dnf, and a signed repository of RKE2's packages.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --rpm
scenario:
  test_sequence: [destroy, create, verify, destroy]
