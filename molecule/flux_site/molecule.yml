---
# site.yml with a repository set. The controller itself talks to the API, so the tests start it in the lab's network.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 0
scenario:
  test_sequence: [destroy, create, verify, destroy]
