---
- name: The Lease is still ours
  kubemesh.cluster.rke2_lease:
    identity: "{{ __rke2_plan.lease.identity }}"
    replaces: "{{ __rke2_plan.lease.replaces }}"
    seconds: "{{ __rke2_plan.lease.seconds }}"
    data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
  delegate_to: "{{ __rke2_plan.servers[0].host }}"
  register: __rke2_renewal
  failed_when: false
  when: __rke2_wave.lease and not __rke2_progress.stopped
