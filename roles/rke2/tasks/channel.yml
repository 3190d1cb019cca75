---
- name: Ask the channel for its release
  ansible.builtin.uri:
    url: "{{ __rke2_plan.ask_channel.url }}"
    follow_redirects: none
    status_code: [301, 302, 307]
  delegate_to: "{{ __rke2_plan.ask_channel.host }}"
  register: __rke2_channel
  run_once: true
  check_mode: false
  failed_when: false

- name: Work out the plan for that release
  kubemesh.cluster.rke2_plan:
    parts: "{{ __rke2_parts | default('all') }}"
    channel_answer: "{{ __rke2_channel }}"
  register: __rke2_planned
  run_once: true
  no_log: true
