---
# Before the hosts are touched: afterwards, nothing would tell which CA was theirs.
- name: Remove the old cluster from this machine's kubeconfig
  kubemesh.cluster.rke2_forget_cluster:
    path: "{{ __rke2_operations_steps.forget.path }}"
    cas: "{{ __rke2_operations_steps.forget.cas }}"
  run_once: true
  when: __rke2_operations_steps.forget.path | length > 0 and __rke2_operations_steps.forget.cas | length > 0
