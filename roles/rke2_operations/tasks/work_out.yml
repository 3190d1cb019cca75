---
- name: Work out the plan
  kubemesh.cluster.rke2_operation:
    name: "{{ __rke2_operations_name }}"
  register: __rke2_operation
  run_once: true
  no_log: true
