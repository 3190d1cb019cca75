---
# A check that was due and has no result fails the run. An add-on's role registers its own as `__<role>_result`.
- name: Sum up
  kubemesh.cluster.rke2_report:
    plan: "{{ __rke2_plan }}"
    stopped: "{{ __rke2_progress.stopped }}"
    stats: "{{ __rke2_planned.stats }}"
    checks:
      labels: "{{ __rke2_metadata | default({}) }}"
      kubeconfig: "{{ __rke2_kubeconfig | default({}) }}"
      maintenance: "{{ __rke2_moved | default({}) }}"
      charts: "{{ __rke2_helm_charts }}"
      nodes: "{{ __rke2_verified }}"
      Cilium: "{{ __rke2_cilium }}"
      api_vip: "{{ __rke2_vip_first if __rke2_vip_first.problems | default([]) else __rke2_vip }}"
  register: __rke2_report
  run_once: true

- name: The cluster
  ansible.builtin.debug:
    msg: "{{ __rke2_report.lines }}"
  run_once: true

- name: Publish the result
  ansible.builtin.set_stats:
    data:
      kubemesh_cluster: "{{ __rke2_report.stats }}"
    aggregate: false
  run_once: true

# It would choose a StorageClass for good, and the one that is meant may come with that chart.
- name: A new Slurm is not installed while a chart fails
  ansible.builtin.set_fact:
    __rke2_progress: "{{ __rke2_progress | combine({'stopped': 'a chart has failed'}) }}"
  run_once: true
  when: __rke2_plan.first_slurm and __rke2_helm_charts is not skipped and __rke2_helm_charts.problems | default(none) != []

- name: Problems remain
  ansible.builtin.fail:
    msg: "{{ __rke2_report.failures[inventory_hostname] }}"
  when: inventory_hostname in __rke2_report.failures
