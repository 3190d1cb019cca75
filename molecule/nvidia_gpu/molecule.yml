---
# agent1 has a GB10. agent2 has two GTX 1080, which nouveau holds.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 2 --gpus 2
