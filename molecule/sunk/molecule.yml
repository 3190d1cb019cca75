---
# site.yml with Slinky. agent1 has no GPU, and agent2 two GTX 1080.
# The controller itself talks to the API, so the tests start the playbooks, inside the lab's network.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 2 --gpus 1 --slurm
scenario:
  test_sequence: [destroy, create, verify, destroy]
