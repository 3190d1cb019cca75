---
# No check fails here. The summary has their results, and fails the hosts that they name.
- name: Check from a server that works
  become: true
  run_once: true
  when: __rke2_verifying and __rke2_progress.api is not none
  block:
    # RKE2 rewrites a manifest with a HelmChart at each server's own start, and records only the last one applied.
    - name: Read the other servers' manifests
      kubemesh.cluster.rke2_manifests_info:
        data_dir: "{{ item.data_dir }}"
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_plan.servers | rejectattr('host', 'eq', __rke2_progress.api.host | default(''))
        if __rke2_plan.copies_differ else [] }}"
      loop_control:
        label: "{{ item.host }}"
      register: __rke2_copies
      failed_when: false

    - name: Check the nodes, the manifests, the ingress and Cilium
      kubemesh.cluster.rke2_verify:
        nodes: "{{ __rke2_progress.nodes }}"
        copies: "{{ __rke2_copies.results | map(attribute='checksums', default=[]) | flatten }}"
        # They may need a chart's CRDs, and are checked after the charts.
        extras: "{{ 'charts' not in __rke2_plan.addons }}"
        cilium: "{{ __rke2_plan.cilium or omit }}"
        l2: "{{ omit if __rke2_progress.stopped else __rke2_plan.addons.cilium_l2.to_check | default(omit, true) }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        timeout: "{{ __rke2_progress.timeout }}"
      delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
      register: __rke2_verified
      failed_when: false

    - name: Skip the other checks, since the cluster has no network
      ansible.builtin.set_fact:
        __rke2_progress: "{{ __rke2_progress | combine({'stopped': 'the network plugin does not start'}) }}"
      when: __rke2_verified.no_network | default(false)

    - name: Check the floating API address
      kubemesh.cluster.rke2_api_vip:
        address: "{{ __rke2_plan.addons.api_vip.address }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        timeout: "{{ __rke2_progress.timeout }}"
      delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
      register: __rke2_vip
      failed_when: false
      when:
        - "'api_vip' in __rke2_plan.addons and not __rke2_progress.stopped"
        - __rke2_vip_first.problems | default([]) | length == 0
