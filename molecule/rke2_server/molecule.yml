---
# The role alone, on three servers.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 0
