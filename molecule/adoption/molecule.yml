---
# Taking over a cluster that was installed by hand.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
