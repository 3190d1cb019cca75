---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

# The hosts only lend their variables, and none is contacted. Without an inventory, the controller stands in.
- name: Flux
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tags: [flux]
  tasks:
    - name: Install and connect
      ansible.builtin.import_role:
        name: kubemesh.cluster.flux
