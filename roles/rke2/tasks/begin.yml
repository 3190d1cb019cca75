---
- name: Validate the inventory
  ansible.builtin.import_tasks: validate.yml

- name: Work as root
  become: true
  block:
    - name: Observe the hosts
      ansible.builtin.import_tasks: observe.yml

    - name: Look for updates
      ansible.builtin.include_tasks: patch_look.yml
      when: __rke2_patching is defined

    - name: Plan
      ansible.builtin.import_tasks: plan.yml

    - name: Get ready for the changes
      ansible.builtin.include_tasks: apply.yml
      when: __rke2_plan.has_work
