---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: rotate_encryption_key

- name: Rotate the key
  when: not ansible_check_mode
  block:
    - name: Take an etcd snapshot to return to
      kubemesh.cluster.rke2_safety_snapshot:
        snapshot_dir: "{{ __rke2_operations_steps.snapshot_dirs[inventory_hostname] }}"
        timeout: "{{ __rke2_operations_timeout }}"
      become: true
      any_errors_fatal: true
      when: inventory_hostname == __rke2_operations_steps.snapshot

    - name: Restart the servers that are behind
      ansible.builtin.include_tasks: converge.yml
      vars:
        __rke2_parts: [rke2_server]
      when: __rke2_operations_steps.catch_up

    - name: Go through the stages of the rotation
      ansible.builtin.include_tasks: rotate_encryption_stage.yml
      loop: "{{ __rke2_operations_steps.stages }}"
      loop_control:
        loop_var: __rke2_operations_stage
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_rotate_encryption_key
  when: not ansible_check_mode
