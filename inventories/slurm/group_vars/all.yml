---
# The group slurm_nodes is all that Slurm needs. See docs/slurm.md.

# The login node takes its address from here.
cilium_l2_pools: [203.0.113.200-203.0.113.209]

# Unset, whoever runs Ansible becomes the first user.
# sunk_users:
#   - {name: ada, ssh_keys: [files/ada.pub], admin: true}

sunk_home_size: 200Gi
