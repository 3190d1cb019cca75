---
# Molecule destroys after any failure. A scenario that starts no lab must not remove one that is running.
- name: Leave the lab alone
  hosts: localhost
  gather_facts: false
  tasks: []
