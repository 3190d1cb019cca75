---
# These only gather. rke2_progress judges their results, and stops the roll with the reason.
- name: Gather what this wave depends on
  run_once: true
  ignore_unreachable: true
  block:
    - name: The Lease is still ours
      kubemesh.cluster.rke2_lease:
        identity: "{{ __rke2_plan.lease.identity }}"
        replaces: "{{ __rke2_plan.lease.replaces }}"
        seconds: "{{ __rke2_plan.lease.seconds }}"
        data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
      delegate_to: "{{ __rke2_plan.servers[0].host }}"
      register: __rke2_renewal
      failed_when: false
      when: __rke2_wave.lease and not __rke2_progress.stopped | default('')

    - name: Read the cluster's tokens
      kubemesh.cluster.rke2_token:
        kind: "{{ item }}"
        data_dir: "{{ __rke2_plan.token_server.data_dir }}"
      delegate_to: "{{ __rke2_plan.token_server.host }}"
      loop: "{{ ['agent', 'server'] if __rke2_wave.role == 'server' else ['agent'] }}"
      register: __rke2_tokens
      failed_when: false
      no_log: true
      when: __rke2_wave.tokens

    - name: Ask each server about etcd
      kubemesh.cluster.rke2_etcd:
        data_dir: "{{ item.data_dir }}"
        timeout: 15
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_plan.servers | selectattr('etcd') if __rke2_wave.guarded and not __rke2_progress.stopped | default('') else [] }}"
      loop_control:
        label: "{{ item.host }}"
      register: __rke2_etcd
      failed_when: false

    - name: Take an etcd snapshot to return to
      kubemesh.cluster.rke2_safety_snapshot:
        timeout: "{{ __rke2_timeout }}"
      delegate_to: "{{ __rke2_wave.snapshot or inventory_hostname }}"
      register: __rke2_snapshot
      failed_when: false
      when: __rke2_wave.snapshot | length > 0

    - name: The floating address answers
      kubemesh.cluster.rke2_api_vip:
        address: "{{ __rke2_plan.api_vip }}"
        data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
        timeout: "{{ __rke2_timeout }}"
      delegate_to: "{{ __rke2_plan.servers[0].host }}"
      register: __rke2_vip
      failed_when: false
      when:
        - __rke2_wave.vip and not __rke2_progress.stopped | default('')
        - hostvars[__rke2_plan.servers[0].host].__rke2_outcome.failure is not defined

- name: The wave may go
  kubemesh.cluster.rke2_progress:
    wave: "{{ __rke2_wave }}"
    lease: "{{ __rke2_renewal }}"
    etcd: "{{ __rke2_etcd.results }}"
    snapshot: "{{ __rke2_snapshot }}"
    vip: "{{ __rke2_vip }}"
  register: __rke2_progress
  run_once: true

- name: Take the turn
  ansible.builtin.include_tasks: turn.yml
  when: inventory_hostname in __rke2_progress.hosts
