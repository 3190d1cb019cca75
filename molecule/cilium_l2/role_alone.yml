---
- name: Run the role alone
  hosts: rke2_servers
  gather_facts: false
  roles:
    - kubemesh.cluster.cilium_l2
