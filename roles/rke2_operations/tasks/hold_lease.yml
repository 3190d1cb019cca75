---
- name: No other run is changing the cluster
  kubemesh.cluster.rke2_lease:
    identity: "{{ __rke2_operation.lease.identity }}"
    replaces: "{{ __rke2_operation.lease.replaces }}"
    seconds: "{{ __rke2_operation.lease.seconds }}"
    data_dir: "{{ __rke2_operation.lease.data_dir }}"
  delegate_to: "{{ __rke2_operation.lease.host | default(inventory_hostname) }}"
  run_once: true
  when: __rke2_operation.lease is not none and not ansible_check_mode
