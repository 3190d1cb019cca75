---
- name: Remove RKE2 from the host
  kubemesh.cluster.rke2_uninstall:
    keep_snapshots: "{{ __rke2_operations_steps.keep_snapshots }}"
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
    snapshot_dir: "{{ __rke2_operations_steps.snapshot_dirs[inventory_hostname] }}"
    timeout: "{{ __rke2_operations_timeout }}"
  when: inventory_hostname in __rke2_operations_steps.data_dirs
