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

- name: Problems remain
  ansible.builtin.fail:
    msg: "{{ __rke2_report.failures[inventory_hostname] }}"
  when: inventory_hostname in __rke2_report.failures
