---
# These only gather. rke2_progress judges their results, and stops the run with the reason.
- name: Gather what these agents depend on
  run_once: true
  block:
    - name: Renew the Lease
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: renew_lease

    # Not the server token, with which an agent's root could join as a server.
    - name: Read the agent token
      kubemesh.cluster.rke2_token:
        kind: "{{ item }}"
        data_dir: "{{ __rke2_plan.token_server.data_dir }}"
      delegate_to: "{{ __rke2_plan.token_server.host }}"
      loop: [agent]
      register: __rke2_tokens
      failed_when: false
      no_log: true
      when: __rke2_wave.tokens

    # Agents join through it, and would wait in silence.
    - name: Check the floating API address
      kubemesh.cluster.rke2_api_vip:
        address: "{{ __rke2_plan.addons.api_vip.address }}"
        data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
        timeout: "{{ __rke2_timeout }}"
      delegate_to: "{{ __rke2_plan.servers[0].host }}"
      register: __rke2_vip
      failed_when: false
      when:
        - __rke2_wave.vip and not __rke2_progress.stopped
        - not hostvars[__rke2_plan.servers[0].host].__rke2_failed_task | default('')

- name: Check that these agents can be started or restarted
  kubemesh.cluster.rke2_progress:
    wave: "{{ __rke2_wave }}"
    lease: "{{ __rke2_renewal.results[-1] }}"
    vip: "{{ __rke2_vip }}"
  register: __rke2_progress
  run_once: true

- name: Install, configure, and start or restart
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
    tasks_from: "{{ 'turn' if __rke2_wave.action == 'restart' else 'start' }}"
  when: inventory_hostname in __rke2_progress.hosts
