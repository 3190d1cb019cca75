---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: rotate_token

- name: Rotate the token
  when: not ansible_check_mode
  block:
    - name: Undo a rotation that a restart has cut short
      ansible.builtin.include_tasks: rotate_token_mend.yml
      when: __rke2_operations_steps.mend_first

    - name: Change the token
      become: true
      any_errors_fatal: true
      block:
        # On all of them first: once the cluster has the new token, no server starts with the old.
        - name: Back up the old token, and give every server the new one
          kubemesh.cluster.rke2_rotation:
            step: stage
            secret: "{{ __rke2_operation.secrets.credentials[inventory_hostname] }}"
            replaces: "{{ __rke2_operations_steps.seen_with[inventory_hostname] }}"
            data_dir: "{{ __rke2_operations_steps.stage[inventory_hostname] }}"
          when: inventory_hostname in __rke2_operations_steps.stage

        - name: Rotate the token in the cluster
          kubemesh.cluster.rke2_rotation:
            step: token
            secret: "{{ __rke2_operation.secrets.token | string }}"
            data_dir: "{{ __rke2_operations_steps.rotator.data_dir }}"
            timeout: "{{ __rke2_operations_timeout }}"
          when: inventory_hostname == __rke2_operations_steps.rotator.host | default('')

    - name: Restart the nodes that run the old token
      ansible.builtin.import_tasks: converge.yml
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_rotate_token
  when: not ansible_check_mode
