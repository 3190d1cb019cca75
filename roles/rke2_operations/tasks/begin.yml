---
- name: Validate the inventory
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: validate

- name: Observe the hosts
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: observe
  vars:
    __rke2_hosts_may_be_off: true
  become: true

- name: Decide
  ansible.builtin.import_tasks: decide.yml
