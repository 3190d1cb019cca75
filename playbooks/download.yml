---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Fill the air-gap folder on this machine
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Download
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: download
