---
# These only gather. rke2_progress judges their results, and stops the run with the reason.
- name: Gather what these servers depend on
  run_once: true
  block:
    - name: Renew the Lease
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: renew_lease

    # A server that joins needs both, or it would hand out another agent token than the rest.
    - name: Read the cluster's tokens
      kubemesh.cluster.rke2_token:
        kind: "{{ item }}"
        data_dir: "{{ __rke2_plan.token_server.data_dir }}"
      delegate_to: "{{ __rke2_plan.token_server.host }}"
      loop: [agent, server]
      register: __rke2_tokens
      failed_when: false
      no_log: true
      when: __rke2_wave.tokens

    # The plan has checked the quorum, but a member may have failed since.
    - name: Ask each server about etcd
      kubemesh.cluster.rke2_etcd:
        data_dir: "{{ item.data_dir }}"
        timeout: 15
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_plan.servers | selectattr('etcd') if __rke2_wave.guarded and not __rke2_progress.stopped else [] }}"
      loop_control:
        label: "{{ item.host }}"
      register: __rke2_etcd
      failed_when: false

    - name: Take an etcd snapshot to return to
      kubemesh.cluster.rke2_safety_snapshot:
        snapshot_dir: "{{ __rke2_wave.snapshot_dir }}"
        timeout: "{{ __rke2_timeout }}"
      delegate_to: "{{ __rke2_wave.snapshot or inventory_hostname }}"
      register: __rke2_snapshot
      failed_when: false
      when: __rke2_wave.snapshot | length > 0

- name: Check that these servers can be started or restarted
  kubemesh.cluster.rke2_progress:
    wave: "{{ __rke2_wave }}"
    lease: "{{ __rke2_renewal.results[-1] }}"
    etcd: "{{ __rke2_etcd.results }}"
    snapshot: "{{ __rke2_snapshot }}"
  register: __rke2_progress
  run_once: true

- name: Install, configure, and start or restart
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
    tasks_from: "{{ 'turn' if __rke2_wave.action == 'restart' else 'start' }}"
  when: inventory_hostname in __rke2_progress.hosts
