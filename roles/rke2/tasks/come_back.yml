---
- name: Restart RKE2
  kubemesh.cluster.rke2_service:
    role: "{{ __rke2_host.role }}"
    etcd: "{{ __rke2_host.etcd }}"
    api: "{{ __rke2_host.api }}"
    snapshot_dir: "{{ __rke2_host.snapshot_dir }}"
    # After a reboot it is starting already.
    state: "{{ 'started' if __rke2_rebooted.rebooted | default(false) else 'restarted' }}"
    data_dir: "{{ __rke2_host.data_dir }}"
    timeout: "{{ __rke2_timeout }}"
  register: __rke2_restart

- name: Wait until the node is Ready, and uncordon it
  kubemesh.cluster.rke2_node:
    name: "{{ __rke2_host.node_name }}"
    state: back
    since: "{{ __rke2_restart.started_at }}"
    data_dir: "{{ item.data_dir }}"
    timeout: "{{ __rke2_timeout }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_host.api_servers }}"
  loop_control:
    label: "{{ item.host }}"
    extended: true
    break_when: __rke2_asked.lost is not defined
  register: __rke2_asked

- name: Keep this configuration as the one to roll back to
  kubemesh.cluster.rke2_files:
    role: "{{ __rke2_host.role }}"
    state: proven
