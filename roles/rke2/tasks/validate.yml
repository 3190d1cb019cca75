---
- name: Read each host's settings
  kubemesh.cluster.rke2_settings:
  register: __rke2_settings
  no_log: true

- name: The inventory is valid
  kubemesh.cluster.rke2_validate:
    parts: "{{ __rke2_parts | default('all') }}"
  register: __rke2_inventory
  run_once: true
