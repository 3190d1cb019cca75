---
- name: Work out the plan
  kubemesh.cluster.rke2_plan:
    parts: "{{ __rke2_parts | default('all') }}"
  register: __rke2_planned
  run_once: true
  no_log: true

- name: Choose the version of a new cluster
  ansible.builtin.include_tasks: channel.yml
  run_once: true
  when: __rke2_plan.ask_channel | default(none) is not none

- name: The plan
  kubemesh.cluster.show_plan:
    plan: "{{ __rke2_planned.shown }}"
  run_once: true
