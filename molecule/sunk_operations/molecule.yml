---
# Day 2 of a Slinky cluster, under the CIS profile.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --slurm
scenario:
  test_sequence: [destroy, create, verify, destroy]
