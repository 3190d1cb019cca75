---
all:
  vars:
    rke2_timeout: 120
    rke2_token: MARKER-token
    cilium_l2_pools: [198.18.0.200-198.18.0.209]
    # As if unset: Ansible looks for Python, and would warn of what it finds.
    ansible_python_interpreter: auto
