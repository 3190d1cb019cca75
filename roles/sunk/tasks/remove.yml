---
- name: Plan
  ansible.builtin.import_tasks: plan.yml
  vars:
    __sunk_remove: true

- name: Work from the controller
  run_once: true
  when: not ansible_check_mode
  block:
    - name: No job runs
      kubemesh.cluster.sunk_apply:
        stage: drain
      when: "'drain' in __sunk_planned.stages"

    - name: Slurm is removed
      kubemesh.cluster.sunk_apply:
        stage: finish
      when: "'finish' in __sunk_planned.stages"
