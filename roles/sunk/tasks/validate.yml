---
- name: Slurm's variables are valid, and its charts can be had
  kubemesh.cluster.sunk_validate:
    platform: "{{ __sunk_platform | default({}) }}"
  run_once: true
  any_errors_fatal: true
