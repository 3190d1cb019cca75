---
- name: Validate the inventory
  ansible.builtin.import_tasks: validate.yml

- name: Observe the hosts
  ansible.builtin.import_tasks: observe.yml
  become: true

- name: Look for updates
  ansible.builtin.include_tasks: patch_look.yml
  when: __rke2_patching is defined

- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Check that the changes can be made
  ansible.builtin.include_tasks: preflight.yml
  when: __rke2_plan.has_work

- name: Change the nodes
  ansible.builtin.include_tasks: converge.yml
  when: __rke2_changing

- name: Check the nodes
  ansible.builtin.import_tasks: verify.yml

- name: Run the add-ons
  ansible.builtin.import_tasks: addons.yml

- name: Sum up
  ansible.builtin.import_tasks: report.yml
