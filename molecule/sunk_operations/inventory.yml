---
all:
  vars:
    rke2_timeout: 120
    rke2_config:
      profile: cis
      cluster-cidr: 198.19.0.0/17
      service-cidr: 198.19.128.0/20
      cluster-dns: 198.19.128.10
    sunk_timeout: 180
    sunk_monitoring: false
    sunk_users:
      - name: ada
        ssh_keys: ["{{ ansible_ssh_private_key_file }}.pub"]
  children:
    slurm_nodes:
      hosts:
        agent1:
