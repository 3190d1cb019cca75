---
- name: Bring up the server
  hosts: rke2_servers
  gather_facts: false
  roles:
    - kubemesh.cluster.rke2_server
