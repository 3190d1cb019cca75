---
# Semaphore's own server, from LAB_REAL, runs the templates of automation/semaphore-project.json.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 2
scenario:
  test_sequence: [destroy, create, verify, destroy]
