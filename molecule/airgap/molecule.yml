---
# An install and an upgrade from a folder, with the mirror off. The agent passes for an arm64 machine.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
