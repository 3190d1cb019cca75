---
# Images that cannot be pulled and charts that fail, with the default timeout.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --gpus 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
