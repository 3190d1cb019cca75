---
# Ansible shows inventory variables to a play's `hosts` only from the second play on, and the groups' names are such.
- name: Read the inventory
  # With a filter and a test in it, Ansible loads those plugins once here, and not again for each task on each host.
  hosts: "{{ 'all' | string if 'all' is string }}"
  gather_facts: false
  tasks: []
