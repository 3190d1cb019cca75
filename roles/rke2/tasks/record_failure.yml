---
# A task of the user's may have no name.
- name: Note the failure for the summary
  ansible.builtin.set_fact:
    __rke2_failed_task: "{{ __rke2_failed_first | default('') or ansible_failed_task.name or ansible_failed_task.action }}"
