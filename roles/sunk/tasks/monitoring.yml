---
- name: Set up monitoring, and tidy up
  module_defaults:
    kubernetes.core.k8s: "{{ __sunk_apply }}"
  block:
    - name: Install Prometheus, the DCGM exporter and the health checks
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.monitoring }}"
      when: "'monitoring' in __sunk_stages"

    - name: Apply the scrapes, the alert rules and the dashboards
      kubernetes.core.k8s:
        definition: "{{ __sunk_scrapes }}"
      register: __sunk_applied
      until: __sunk_applied.msg | default('') is not search(__sunk_starting)
      retries: 45
      delay: 2
      when: "'scrapes' in __sunk_stages"

    - name: Remove what is no longer wanted and holds no data
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.retire }}"
      when: "'retire' in __sunk_stages"
