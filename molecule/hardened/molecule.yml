---
# The CIS profile behind a proxy and two kinds of firewall, with a floating address and folders of the site's choice.
ansible:
  env:
    LAB_OPTIONS: --servers 2 --agents 1 --gpus 1
scenario:
  test_sequence: [destroy, create, verify, destroy]
