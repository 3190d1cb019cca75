---
# The blocks of docs/recipes/, as a user would run them. `--slurm` brings the charts for Slurm's plan.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --slurm
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
