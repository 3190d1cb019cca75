---
- name: Run site.yml
  ansible.builtin.import_playbook: ../../site.yml
