---
# A cluster that format 1 of the collection installed, taken from RKE2 1.33 to 1.36.
ansible:
  env:
    LAB_OPTIONS: --servers 2 --agents 1 --gpus 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
