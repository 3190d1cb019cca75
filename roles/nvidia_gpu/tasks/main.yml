---
- name: Converge for this role alone
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    rolespec_validate: false
  vars:
    __rke2_parts: [nvidia_gpu]
