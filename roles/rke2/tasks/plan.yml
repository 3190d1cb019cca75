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

# With nothing to change, the summary says all that the plan would.
- name: Plan
  kubemesh.cluster.show_plan:
    plan: "{{ __rke2_planned.shown }}"
  run_once: true
  when: __rke2_planned.shown.has_work or __rke2_planned.shown.refusal | length > 0

- name: Forget the results of this run's earlier plan
  ansible.builtin.set_fact:
    __rke2_progress: "{{ __rke2_planned.outlook }}"
    __rke2_failed_task: ""
    __rke2_failed_first: ""
  run_once: true
  when: "'__rke2_progress' in hostvars[inventory_hostname]"
