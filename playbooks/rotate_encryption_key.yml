---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Encrypt the cluster's Secrets with a new key
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Rotate
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: rotate_encryption_key
