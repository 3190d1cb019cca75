---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Name what is wrong, and write a support bundle
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Diagnose
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: diagnose
