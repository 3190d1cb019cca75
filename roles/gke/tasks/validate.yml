---
- name: The variables and the controller's tools are in order
  kubemesh.cluster.gke_settings:
  register: __gke
  run_once: true

- name: Slurm's charts can be had, before anything costs money
  ansible.builtin.include_role:
    name: kubemesh.cluster.sunk
    tasks_from: validate
  vars:
    __sunk_platform: "{{ __gke.platform }}"
  run_once: true
