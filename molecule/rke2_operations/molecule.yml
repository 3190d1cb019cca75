---
# The day-2 playbooks, on one server and one agent.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1 --hostname agent1=GB10
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
