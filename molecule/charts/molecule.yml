---
# The user's own charts and files.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
