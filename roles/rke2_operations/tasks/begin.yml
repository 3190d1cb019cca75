---
- name: Validate the inventory
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: validate
    rolespec_validate: false

- name: Observe the hosts
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: observe
    rolespec_validate: false
  become: true

- name: Decide
  ansible.builtin.import_tasks: decide.yml
