---
- name: Run the role alone, without serial
  hosts: rke2_servers
  gather_facts: false
  roles:
    - kubemesh.cluster.rke2_server
