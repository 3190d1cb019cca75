---
- name: Check Slurm's variables, and fetch its charts
  kubemesh.cluster.sunk_validate:
    platform: "{{ __sunk_platform | default({}) }}"
  run_once: true
  any_errors_fatal: true
