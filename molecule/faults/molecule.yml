---
# Kills, power cuts and races on one cluster, in KUBEMESH_FAULT_ROUNDS seeded rounds.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
