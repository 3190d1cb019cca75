---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: describe

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_describe
