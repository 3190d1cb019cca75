---
- name: Work out the plan
  ansible.builtin.import_tasks: work_out.yml

- name: Show the steps, or refuse
  block:
    - name: Lock the cluster, and plan again
      ansible.builtin.include_tasks: hold_lease.yml
      when:
        - __rke2_operation.lease | default(none) is not none
        - __rke2_operations_held | default(none) is none
        - not ansible_check_mode

    - name: Plan
      kubemesh.cluster.show_plan:
        plan: "{{ __rke2_operation.shown }}"
      run_once: true
  always:
    - name: Unlock the cluster after a refusal
      ansible.builtin.include_tasks: release_lease.yml
      when: __rke2_operation.steps is not defined and __rke2_operations_held | default(none) is not none
