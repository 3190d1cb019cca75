---
# site.yml makes one plan for all roles, and imports apply.yml.
- name: Make a plan for the servers alone, and run it
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
  vars:
    __rke2_parts: [rke2_server]
