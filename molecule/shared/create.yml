---
- name: Create the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start blank hosts
      ansible.builtin.command:
        argv: "{{ [playbook_dir ~ '/../../tests/lab/lab', 'up'] + lookup('env', 'LAB_OPTIONS') | split }}"
      changed_when: true
