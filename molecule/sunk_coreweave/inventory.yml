---
all:
  vars:
    rke2_timeout: 120
  children:
    slurm_nodes:
      hosts:
        agent1:
      vars:
        sunk_backend: sunk
        sunk_chart_version: 7.5.0
        sunk_timeout: 240
        sunk_monitoring: false
        sunk_pyxis: true
        sunk_users:
          - name: ada
            ssh_keys: ["{{ ansible_ssh_private_key_file }}.pub"]
