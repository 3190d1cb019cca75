---
- name: Plan
  ansible.builtin.import_tasks: plan.yml
  vars:
    __sunk_remove: true

- name: Work from the controller
  run_once: true
  when: not ansible_check_mode
  block:
    - name: Wait for the running jobs
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.drain }}"
      when: "'drain' in __sunk_stages"

    - name: Remove Slurm
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.finish }}"
      when: "'finish' in __sunk_stages"
