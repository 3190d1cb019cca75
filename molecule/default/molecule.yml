---
# site.yml, and so the role rke2, on one server and two agents.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 2 --hostname agent1=GB10
