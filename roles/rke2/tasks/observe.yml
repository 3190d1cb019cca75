---
# A host that cannot be observed leaves the play and fails the run, unless it is in maintenance or
# `__rke2_hosts_may_be_off` is set.
- name: Observe each host
  kubemesh.cluster.rke2_observe:
  register: __rke2_observation
  no_log: true

# Unseen, they might hold a cluster that this run would duplicate, or the quorum that it would spend.
- name: Observe the servers outside this run
  kubemesh.cluster.rke2_observe:
    data_dir: "{{ __rke2_inventory.data_dir }}"
    gpu_cluster: "{{ __rke2_inventory.gpu_hosts | length > 0 }}"
    lists: "{{ __rke2_inventory.lists }}"
  delegate_to: "{{ item }}"
  loop: "{{ __rke2_inventory.other_servers }}"
  register: __rke2_other_servers
  run_once: true
  no_log: true
