---
- name: The yardstick
  hosts: all
  gather_facts: false
  tasks:
    - name: Do nothing on each host
      ansible.builtin.debug:
