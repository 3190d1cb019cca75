---
- name: Run the role alone
  hosts: agent1:agent2
  gather_facts: false
  roles:
    - kubemesh.cluster.rke2_agent
