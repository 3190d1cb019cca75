---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Give a client a scoped, expiring kubeconfig, or revoke it
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Grant or revoke
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: kubeconfig
