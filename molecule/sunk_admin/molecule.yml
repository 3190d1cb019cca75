---
# An administrator's work on Slinky: policy, storage, health, backup and restore. agent2 has two GTX 1080.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 2 --gpus 1 --slurm
scenario:
  test_sequence: [destroy, create, verify, destroy]
