---
- name: Work as root
  become: true
  block:
    - name: Finish through the API
      ansible.builtin.include_tasks: finish.yml
      when: __rke2_changing

    - name: Verify the nodes
      ansible.builtin.import_tasks: verify.yml
      when: __rke2_verifying
