---
- name: Lock the servers against other runs
  kubemesh.cluster.rke2_lock:
    identity: "{{ __rke2_lock.identity }}"
    replaces: "{{ __rke2_lock.replaces }}"
    seconds: "{{ __rke2_lock.seconds }}"
    state: "{{ item.state }}"
    blank: "{{ item.blank }}"
    data_dir: "{{ item.data_dir }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_lock.servers | default([]) }}"
  loop_control:
    label: "{{ item.host }}"
  run_once: true
