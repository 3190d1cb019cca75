---
- name: Start the servers with the old token
  ansible.builtin.import_tasks: converge.yml

- name: Observe and decide again
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: rotate_token
