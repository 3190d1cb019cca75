---
- name: Run the add-ons
  ansible.builtin.include_role:
    name: kubemesh.cluster.{{ __rke2_addon }}
  vars:
    __rke2_step: true
  loop: "{{ __rke2_plan.addon_roles | reject('in', __rke2_addons_done | default([])) }}"
  loop_control:
    loop_var: __rke2_addon
  when: __rke2_came_up and inventory_hostname in __rke2_plan.addons[__rke2_addon].hosts

- name: Report
  ansible.builtin.import_tasks: report.yml
  when: __rke2_verifying
