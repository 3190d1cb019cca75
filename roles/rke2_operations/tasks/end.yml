---
- name: Report, unless a host has failed
  run_once: true
  when: ansible_play_hosts | length == ansible_play_hosts_all | length
  block:
    - name: Publish the result
      ansible.builtin.set_stats:
        data: "{{ {__rke2_operations_stat: __rke2_operations_result.stats} }}"
        aggregate: false
      when: not ansible_check_mode

    - name: Summary
      ansible.builtin.debug:
        msg: "{{ __rke2_operations_result.closing }}"
      when: __rke2_operations_result.closing | length > 0
