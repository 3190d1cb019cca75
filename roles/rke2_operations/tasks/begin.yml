---
- name: Validate the inventory
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: validate

- name: Observe the hosts
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: observe
  become: true

- name: Decide
  ansible.builtin.import_tasks: decide.yml
