---
# Before Slurm is stopped, since the last step has to start it again.
- name: Check that Slurm's charts can be fetched
  ansible.builtin.import_tasks: validate.yml

- name: Check the backup, and show the plan
  kubemesh.cluster.sunk_restore:
  register: __sunk_checked
  run_once: true

- name: Restore
  when: not ansible_check_mode
  block:
    - name: Stop Slurm, and load the backup
      kubemesh.cluster.sunk_restore:
        name: "{{ __sunk_checked.name }}"
      register: __sunk_loaded
      run_once: true

    - name: Start Slurm
      ansible.builtin.include_tasks: main.yml

    - name: Summary of the restore
      kubemesh.cluster.show_result:
        lines: "{{ ['Slurm runs with the backup ' ~ __sunk_checked.name ~ '.'] + __sunk_loaded.notes }}"
      run_once: true
