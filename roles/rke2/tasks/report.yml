---
# A check that was due and has no result fails the run. An add-on's role registers its own as `__<role>_result`.
- name: Sum up, and publish the result
  kubemesh.cluster.rke2_report:
    checks:
      labels: "{{ __rke2_metadata | default({}) }}"
      kubeconfig: "{{ __rke2_kubeconfig | default({}) }}"
      maintenance: "{{ __rke2_moved | default({}) }}"
      charts: "{{ __rke2_helm_charts | default({}) }}"
      nodes: "{{ __rke2_verified | default({}) }}"
      Cilium: "{{ __rke2_verified.cilium | default({}) }}"
      api_vip: "{{ __rke2_vip_first if __rke2_vip_first.problems | default([]) else __rke2_vip | default({}) }}"
    later: "{{ __rke2_sums_up | default({}) }}"
    drift: "{{ __rke2_parts | default('all') == 'by tags' }}"
  register: __rke2_report
  run_once: true

- name: Summary
  ansible.builtin.debug:
    msg: "{{ __rke2_report.lines }}"
  run_once: true

# A task of its own, since Ansible publishes nothing from one that fails.
- name: Fail the hosts that have problems
  kubemesh.cluster.show_failure:
    msg: The summary above names the problems.
  when: inventory_hostname in __rke2_report.failing
