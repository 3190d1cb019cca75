---
- name: Validate the inventory
  ansible.builtin.import_tasks: validate.yml

- name: Observe the hosts
  ansible.builtin.import_tasks: observe.yml
  become: true

- name: Plan
  ansible.builtin.import_tasks: plan.yml
