---
# Should this fail, the Lease expires by itself.
- name: The Lease is released
  kubemesh.cluster.rke2_lease:
    identity: "{{ __rke2_operation.lease.identity }}"
    state: released
    data_dir: "{{ __rke2_operation.lease.data_dir }}"
  delegate_to: "{{ __rke2_operation.lease.host | default(inventory_hostname) }}"
  run_once: true
  failed_when: false
  ignore_unreachable: true
  when: __rke2_operation.lease is not none and not ansible_check_mode
