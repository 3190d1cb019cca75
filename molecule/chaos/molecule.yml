---
# Killing ansible-playbook at seeded points. KUBEMESH_CHAOS_ROUNDS rounds of three kills each.
ansible:
  env:
    LAB_OPTIONS: --servers 3 --agents 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
