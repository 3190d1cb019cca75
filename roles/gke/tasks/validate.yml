---
- name: Check the variables and the tools on this machine
  kubemesh.cluster.gke_settings:
  register: __gke
  run_once: true

- name: Check Slurm's settings, before anything costs money
  ansible.builtin.include_role:
    name: kubemesh.cluster.sunk
    tasks_from: validate
  vars:
    __sunk_platform: "{{ __gke.platform }}"
  run_once: true
