---
# Ansible shows inventory variables to a play's `hosts` only from the second play on, and the groups' names are such.
- name: Read the inventory
  hosts: all
  gather_facts: false
  tasks: []
