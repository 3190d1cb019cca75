---
- name: Install NVIDIA's device plugin
  kubemesh.cluster.sunk_apply:
    cluster: "{{ __sunk_cluster }}"
    steps: "{{ __sunk_stages.gpus }}"
  run_once: true

- name: Plan again
  ansible.builtin.import_tasks: plan.yml
