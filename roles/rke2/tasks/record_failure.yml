---
- name: Keep the cause for the closing table
  ansible.builtin.set_fact:
    __rke2_outcome:
      failure: "{{ ansible_failed_result | kubemesh.cluster.failure_text }}"
