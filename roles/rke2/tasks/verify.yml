---
- name: Choose the nodes to verify
  kubemesh.cluster.rke2_progress:
  register: __rke2_progress
  run_once: true

# No check fails here. Their results go into the table, and the last task fails the hosts that they name.
- name: Check from a server that works
  run_once: true
  ignore_unreachable: true
  when: __rke2_progress.api | length > 0
  block:
    # RKE2 rewrites a manifest with a HelmChart at each server's own start, and records only the last one applied.
    - name: Read the other servers' manifests
      kubemesh.cluster.rke2_manifests_info:
        data_dir: "{{ item.data_dir }}"
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_plan.servers | rejectattr('host', 'eq', __rke2_progress.api.host | default('')) if __rke2_plan.copies_differ else [] }}"
      loop_control:
        label: "{{ item.host }}"
      register: __rke2_copies
      failed_when: false

    - name: The nodes are Ready and the manifests are applied
      kubemesh.cluster.rke2_verify:
        nodes: "{{ __rke2_progress.nodes }}"
        copies: "{{ __rke2_copies.results | map(attribute='checksums', default=[]) | flatten }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        timeout: "{{ __rke2_progress.timeout }}"
      delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
      register: __rke2_verified
      failed_when: false

    - name: Nothing more is waited for in a cluster without a network
      ansible.builtin.set_fact:
        __rke2_progress: "{{ __rke2_progress | combine({'stopped': 'the network plugin does not start'}) }}"
      when: __rke2_verified.no_network | default(false)

    - name: Cilium is healthy
      kubemesh.cluster.cilium_status:
        nodes: "{{ __rke2_progress.nodes }}"
        kube_proxy_replacement: "{{ __rke2_plan.cilium.kube_proxy_replacement }}"
        annotations: "{{ __rke2_plan.cilium.annotations }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        wait: true
        wait_timeout: "{{ __rke2_progress.timeout if __rke2_verified.settled | default(false) else 0 }}"
        fail_on_unhealthy: false
      delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
      register: __rke2_cilium
      failed_when: false
      when: __rke2_plan.cilium | length > 0

    - name: The floating address answers
      kubemesh.cluster.rke2_api_vip:
        address: "{{ __rke2_plan.api_vip }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        timeout: "{{ __rke2_progress.timeout }}"
      delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
      register: __rke2_vip
      failed_when: false
      when:
        - __rke2_plan.api_vip | length > 0 and not __rke2_progress.stopped
        - __rke2_vip_first.problems | default([]) | length == 0

- name: Load balancer addresses are as wanted
  ansible.builtin.include_role:
    name: kubemesh.cluster.cilium_l2
    tasks_from: converge
  when: inventory_hostname in __rke2_plan.l2.hosts | default([]) and not __rke2_progress.stopped

- name: GPUs are allocatable
  ansible.builtin.include_role:
    name: kubemesh.cluster.nvidia_gpu
    tasks_from: converge
  when: inventory_hostname in __rke2_plan.gpu.verify | default([]) and not __rke2_progress.stopped

- name: Sum up
  kubemesh.cluster.rke2_report:
    checks:
      labels: __rke2_metadata
      kubeconfig: __rke2_kubeconfig
      nodes: __rke2_verified
      Cilium: __rke2_cilium
      API address: __rke2_vip_first
      VIP: __rke2_vip
      L2: __cilium_l2_result
      GPUs: __nvidia_gpu_result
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
