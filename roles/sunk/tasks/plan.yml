---
- name: Observe the cluster, plan, and get the charts
  kubemesh.cluster.sunk_plan:
    remove: "{{ __sunk_remove | default(false) }}"
  register: __sunk_planned
  run_once: true
  no_log: true

- name: The plan for Slurm
  kubemesh.cluster.sunk_show_plan:
  run_once: true
