---
# The backend SUNK 7, whose jobs lock their node. agent1 is a GB10.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --gpus 1 --slurm
scenario:
  test_sequence: [destroy, create, verify, destroy]
