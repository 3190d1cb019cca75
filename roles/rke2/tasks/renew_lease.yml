---
- name: Renew the cluster's lock
  kubemesh.cluster.rke2_lease:
    identity: "{{ __rke2_plan.lease.identity }}"
    replaces: "{{ __rke2_plan.lease.replaces }}"
    seconds: "{{ __rke2_plan.lease.seconds }}"
    data_dir: "{{ item.data_dir }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_plan.servers }}"
  loop_control:
    label: "{{ item.host }}"
    extended: true
    break_when: __rke2_renewal.lost is not defined
  register: __rke2_renewal
  failed_when: false
  when: __rke2_wave.lease and not __rke2_progress.stopped
