---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Take RKE2 and its data off the hosts
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Reset
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: reset
