---
- name: Converge as site.yml does, with each host's updates in its restart
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
  vars:
    __rke2_patching: true
