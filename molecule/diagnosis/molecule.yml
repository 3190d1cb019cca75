---
# One planted fault after another, each of which diagnose.yml has to name.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 2 --gpus 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
