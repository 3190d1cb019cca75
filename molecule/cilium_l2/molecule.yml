---
# Pools and the ingress address: from blank hosts through site.yml, then through the role alone.
ansible:
  env:
    LAB_OPTIONS: --servers 1 --agents 1
