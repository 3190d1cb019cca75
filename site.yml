---
- name: Bring the cluster up, or change it
  ansible.builtin.import_playbook: playbooks/site.yml
