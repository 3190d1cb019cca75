---
- name: Read the inventory
  ansible.builtin.import_playbook: ../../../playbooks/read_inventory.yml

- name: Validate, observe and plan, as site.yml does
  hosts: all
  gather_facts: false
  tasks:
    - name: Validate, observe and plan
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: begin
