---
- name: Apply the inventory, and install each host's updates while it is drained
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
  vars:
    __rke2_patching: true
