---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Take, list or prune etcd snapshots
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Snapshot
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: snapshot
