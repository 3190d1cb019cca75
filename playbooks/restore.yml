---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Restore the cluster from an etcd snapshot
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Restore
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: restore
