---
all:
  vars:
    rke2_api_vip: 198.18.0.100
    cilium_l2_pools: [198.18.0.200]
    sunk_users:
      - name: ada
        uid: 2001
        account: physics
        ssh_keys: ["{{ ansible_ssh_private_key_file }}.pub"]
  children:
    slurm_nodes:
      hosts:
        agent1:
