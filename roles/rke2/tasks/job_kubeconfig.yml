---
# A job starts with no kubeconfig. Making a plan, here one for no part of the cluster, gives it one.
- name: Get this job a kubeconfig from a server
  ansible.builtin.include_tasks: begin.yml
  vars:
    __rke2_parts: []
    __rke2_hosts_may_be_off: true
  when:
    - rke2_job | default(false) | bool
    - lookup('kubemesh.cluster.cluster_hosts', otherwise='none') != 'none'
