---
# The role alone, joining two agents to a prepared server. The tests join a third.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 3
