---
# From a server, so that the controller needs no kubeconfig.
- name: Check Slurm's pods, nodes, homes and metrics
  kubemesh.cluster.slurm_health:
    data_dir: "{{ __sunk_server.data_dir }}"
    timeout: "{{ [60, __rke2_planned.plan.timeout] | min }}"
  vars:
    __sunk_server: "{{ __rke2_planned.plan.servers[0] }}"
  delegate_to: "{{ __sunk_server.host }}"
  become: true
  run_once: true
  register: __sunk_report
