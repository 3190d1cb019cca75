---
- name: Save Slurm's data, and read it back
  kubemesh.cluster.sunk_backup:
  register: __sunk_backup
  run_once: true

- name: Publish the result
  ansible.builtin.set_stats:
    data:
      kubemesh_slurm_backup: "{{ __sunk_backup.name }}"
    aggregate: false
  run_once: true
  when: not ansible_check_mode
