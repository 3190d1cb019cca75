---
- name: Validate the inventory
  ansible.builtin.import_tasks: validate.yml

- name: Work as root
  become: true
  block:
    - name: Observe the hosts
      ansible.builtin.import_tasks: observe.yml

    - name: Plan
      ansible.builtin.import_tasks: plan.yml

    - name: Apply the plan
      ansible.builtin.include_tasks: apply.yml
      when: __rke2_plan.has_work

    # With changes outstanding, check mode would only find them again.
    - name: Verify the cluster
      ansible.builtin.import_tasks: verify.yml
      when: not (ansible_check_mode and __rke2_plan.has_work)
