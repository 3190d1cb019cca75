---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Validate the inventory, contacting no host
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Validate
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: validate
      vars:
        __rke2_parts: by tags

    - name: Summary
      kubemesh.cluster.show_result:
        lines: "{{ __rke2_inventory.lines }}"
      run_once: true
