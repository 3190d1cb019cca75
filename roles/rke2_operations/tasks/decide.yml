---
- name: Work out the steps
  kubemesh.cluster.rke2_operation:
    name: "{{ __rke2_operations_name }}"
  register: __rke2_operation
  run_once: true
  no_log: true

- name: The operation is refused
  ansible.builtin.fail:
    msg: "{{ __rke2_operation.refusal }}"
  run_once: true
  when: __rke2_operation.refusal | length > 0

- name: The steps
  ansible.builtin.debug:
    msg: "{{ __rke2_operation.lines }}"
  changed_when: ansible_check_mode and __rke2_operation.has_work
  run_once: true
  when: __rke2_operation.lines | length > 0
