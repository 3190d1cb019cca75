---
# The README's cluster, and what each stand-in has in common with its program. It passes with and without LAB_REAL.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1 --gpus 1 --slurm
scenario:
  test_sequence: [destroy, create, verify, destroy]
