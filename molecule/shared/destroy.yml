---
- name: Remove the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove its containers and networks
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../../tests/lab/lab", down]
      changed_when: true
