---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

# The hosts only lend their variables, and none is contacted. Without an inventory, the controller stands in.
- name: Tenant clusters
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tags: [flux]
  tasks:
    - name: Bootstrap
      ansible.builtin.import_role:
        name: kubemesh.cluster.flux
        tasks_from: tenants
