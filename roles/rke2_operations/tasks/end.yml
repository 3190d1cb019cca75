---
- name: Summary
  kubemesh.cluster.show_result:
    lines: "{{ __rke2_operations_result.closing }}"
    stats: "{{ {} if ansible_check_mode else {__rke2_operations_stat: __rke2_operations_result.stats} }}"
  run_once: true
  when: ansible_play_hosts | length == ansible_play_hosts_all | length
