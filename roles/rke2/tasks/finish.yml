---
- name: Work as root
  become: true
  block:
    - name: Ask which servers still answer
      kubemesh.cluster.long_step:
        ansible.builtin.ping: {}
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_plan.servers if __rke2_plan.servers | length > 1 else [] }}"
      loop_control:
        label: "{{ item.host }}"
      register: __rke2_answers
      run_once: true
      failed_when: false

    - name: See which nodes came up
      kubemesh.cluster.rke2_progress:
      register: __rke2_progress
      run_once: true

    - name: Finish on a server that works
      run_once: true
      when: __rke2_progress.api is not none
      block:
        - name: Set the labels and taints
          kubemesh.cluster.rke2_node_metadata:
            nodes: "{{ __rke2_progress.metadata }}"
            data_dir: "{{ __rke2_progress.api.data_dir }}"
            timeout: "{{ __rke2_progress.timeout }}"
          delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
          register: __rke2_metadata
          failed_when: false
          when: __rke2_progress.metadata | length > 0

        - name: Drain nodes for maintenance, or bring them back
          kubemesh.cluster.rke2_maintenance_nodes:
            nodes: "{{ __rke2_progress.maintenance }}"
            data_dir: "{{ __rke2_progress.api.data_dir }}"
            timeout: "{{ __rke2_progress.timeout }}"
          delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
          register: __rke2_moved
          failed_when: false
          when: __rke2_progress.maintenance | length > 0

        - name: Check the floating API address before the kubeconfig uses it
          kubemesh.cluster.rke2_api_vip:
            address: "{{ __rke2_plan.addons.api_vip.address }}"
            data_dir: "{{ __rke2_progress.api.data_dir }}"
            timeout: "{{ __rke2_progress.timeout }}"
          delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
          register: __rke2_vip_first
          failed_when: false
          when:
            - "'api_vip' in __rke2_plan.addons"
            - __rke2_plan.kubeconfig.write | default(false) and not __rke2_progress.stopped

        - name: Write the kubeconfig on this machine
          kubemesh.cluster.rke2_kubeconfig:
            target: "{{ __rke2_plan.kubeconfig }}"
            proven: "{{ not __rke2_progress.stopped and
              ('api_vip' not in __rke2_plan.addons or __rke2_vip_first.problems | default(none) == []) }}"
          delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
          register: __rke2_kubeconfig
          no_log: true
          when: __rke2_plan.kubeconfig.write | default(false)

        # Should this fail, the Lease expires by itself.
        - name: Unlock the cluster
          kubemesh.cluster.rke2_lease:
            identity: "{{ __rke2_plan.lease.identity }}"
            state: released
            data_dir: "{{ __rke2_progress.api.data_dir }}"
          delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
          failed_when: false
          when: __rke2_plan.lease.release | default(false)

    - name: Let other runs in
      ansible.builtin.import_tasks: unlock.yml
      vars:
        __rke2_lock: "{{ __rke2_plan.lock }}"
