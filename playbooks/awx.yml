---
- name: Set up AWX
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create the project and its templates
      ansible.builtin.import_role:
        name: kubemesh.cluster.awx
      tags: [awx]
