---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Take one node out of the cluster
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Remove
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: remove_node
