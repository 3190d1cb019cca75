---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: snapshot

- name: Work on the servers
  become: true
  run_once: true
  block:
    - name: Take, list or prune snapshots
      kubemesh.cluster.rke2_snapshot:
        action: "{{ __rke2_operations_steps.action }}"
        name: "{{ __rke2_operations_steps.name }}"
        keep: "{{ __rke2_operations_steps.keep }}"
        node: "{{ item.node }}"
        s3: "{{ item.s3 }}"
        s3_from_secret: "{{ item.s3_from_secret }}"
        snapshot_dir: "{{ item.snapshot_dir }}"
        bucket: "{{ (__rke2_operation.secrets.bucket if item.reads_bucket else '') | string }}"
        data_dir: "{{ item.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_operations_steps.calls }}"
      loop_control:
        label: "{{ item.host }}"
      register: __rke2_snapshots

    - name: Copy the snapshot and its token to this machine
      kubemesh.cluster.rke2_snapshot_fetch:
        src: "{{ __rke2_snapshots.results[0].snapshots[0].location }}"
        dest: "{{ __rke2_operations_steps.fetch_dir }}"
        data_dir: "{{ __rke2_operations_steps.calls[0].data_dir }}"
      delegate_to: "{{ __rke2_operations_steps.calls[0].host }}"
      register: __rke2_snapshot_copy
      no_log: true
      when: __rke2_operations_steps.fetch_dir | length > 0 and not ansible_check_mode

- name: Gather the servers' answers
  kubemesh.cluster.rke2_snapshot_report:
    answers: "{{ __rke2_snapshots.results }}"
    copy: "{{ __rke2_snapshot_copy }}"
  register: __rke2_snapshot_report
  run_once: true

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_snapshot_report }}"
    __rke2_operations_stat: kubemesh_snapshot
