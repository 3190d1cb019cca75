---
- name: Apply the inventory and check the cluster, as site.yml does
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
  when: not ansible_check_mode and __rke2_operation.has_work
