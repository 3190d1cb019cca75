---
- name: Observe the cluster, plan, and get the charts
  kubemesh.cluster.sunk_plan:
    platform: "{{ __sunk_platform | default({}) }}"
    remove: "{{ __sunk_remove | default(false) }}"
  register: __sunk_planned
  run_once: true
  no_log: true

- name: Plan for Slurm
  kubemesh.cluster.show_plan:
    plan: "{{ __sunk_planned.shown }}"
  run_once: true
