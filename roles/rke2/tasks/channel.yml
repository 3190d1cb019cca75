---
- name: Ask the channel for its release
  kubemesh.cluster.rke2_download:
    url: "{{ __rke2_plan.ask_channel.url }}"
    environment: "{{ __rke2_inventory.kinds[__rke2_asker.kind]['values'].rke2_environment | to_json }}"
  vars:
    __rke2_asker: "{{ __rke2_inventory.hosts[__rke2_plan.ask_channel.host] }}"
  become: true
  delegate_to: "{{ __rke2_plan.ask_channel.host }}"
  register: __rke2_channel
  run_once: true
  check_mode: false
  failed_when: false

- name: Work out the plan for that release
  kubemesh.cluster.rke2_plan:
    parts: "{{ __rke2_parts | default('all') }}"
    channel_url: "{{ __rke2_plan.ask_channel.url }}"
    channel_answer: "{{ __rke2_channel }}"
  register: __rke2_planned
  run_once: true
  no_log: true
