---
- name: Check the inventory
  kubemesh.cluster.rke2_validate:
    parts: "{{ __rke2_parts | default('all') }}"
  register: __rke2_inventory
  run_once: true
  no_log: true

- name: Stop, since the inventory has problems
  kubemesh.cluster.show_failure:
    msg: "{{ __rke2_inventory.shown.refusal }}"
  run_once: true
  when: __rke2_inventory.shown is defined
