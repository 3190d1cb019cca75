---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Print the variables that describe a running cluster
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Describe
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: describe
