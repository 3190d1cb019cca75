---
# The collection as users install it, on the oldest and the newest ansible-core, and under ansible-runner.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
