---
# Should this fail, the lock expires by itself.
- name: Unlock the servers
  kubemesh.cluster.rke2_lock:
    identity: "{{ __rke2_lock.identity }}"
    state: released
  delegate_to: "{{ item.host }}"
  loop: "{{ (__rke2_lock.servers | default([]))[:1] }}"
  loop_control:
    label: "{{ item.host }}"
  run_once: true
  failed_when: false
