---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Renew the nodes' certificates
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Rotate
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: rotate_certs
