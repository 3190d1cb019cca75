---
- name: Set up AWX
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create the project and its templates
      ansible.builtin.import_role:
        name: kubemesh.cluster.awx
        rolespec_validate: false
      tags: [awx]
