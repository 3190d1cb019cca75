---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Update the hosts' packages, and reboot those that need it
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Patch
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: patch
