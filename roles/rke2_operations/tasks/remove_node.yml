---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: remove_node

- name: Remove the node
  become: true
  any_errors_fatal: true
  when: not ansible_check_mode
  block:
    - name: Get ready on a server that stays
      delegate_to: "{{ __rke2_operations_steps.api.host }}"
      run_once: true
      block:
        - name: Take an etcd snapshot to return to
          kubemesh.cluster.rke2_safety_snapshot:
            snapshot_dir: "{{ __rke2_operations_steps.snapshot_dirs[__rke2_operations_steps.snapshot] }}"
            timeout: "{{ __rke2_operations_timeout }}"
          delegate_to: "{{ __rke2_operations_steps.snapshot or inventory_hostname }}"
          when: __rke2_operations_steps.snapshot | length > 0

        - name: Drain the node in Slurm, and wait for its jobs
          kubemesh.cluster.slurm_drain:
            name: "{{ __rke2_operations_steps.node }}"
            state: drained
            reason: the node is being removed
            kill_jobs: "{{ __rke2_operations_steps.slurm.kill_jobs }}"
            data_dir: "{{ __rke2_operations_steps.api.data_dir }}"
            timeout: "{{ __rke2_operations_steps.slurm.timeout }}"
          when: __rke2_operations_steps.slurm is not none

        - name: Drain the node
          kubemesh.cluster.rke2_node_removal:
            name: "{{ __rke2_operations_steps.node }}"
            state: drained
            if_alive: "{{ __rke2_operations_steps.drain == 'if alive' }}"
            data_dir: "{{ __rke2_operations_steps.api.data_dir }}"
            timeout: "{{ __rke2_operations_timeout }}"
          when: __rke2_operations_steps.drain | length > 0

        - name: Point this machine's kubeconfig at a server that stays
          kubemesh.cluster.rke2_kubeconfig:
            target: "{{ __rke2_operations_steps.kubeconfig }}"
          register: __rke2_repointed
          no_log: true
          when: __rke2_operations_steps.kubeconfig is not none

    - name: Stop, since the kubeconfig could not be written
      kubemesh.cluster.show_failure:
        msg: "{{ __rke2_repointed.problems | join(' ') }}"
      run_once: true
      when: __rke2_repointed.problems | default([]) | length > 0

    # A running RKE2 would join again by itself. Its etcd goes on, since with two members the removal needs its vote.
    - name: Stop RKE2 on the host
      kubemesh.cluster.rke2_uninstall:
        state: stopped
        timeout: "{{ __rke2_operations_timeout }}"
      when: inventory_hostname in __rke2_operations_steps.data_dirs

    - name: Remove the etcd member and the Node
      kubemesh.cluster.rke2_node_removal:
        name: "{{ __rke2_operations_steps.node }}"
        member: "{{ __rke2_operations_steps.member or {} }}"
        data_dir: "{{ __rke2_operations_steps.api.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"
      delegate_to: "{{ __rke2_operations_steps.api.host }}"
      run_once: true
      when: __rke2_operations_steps.in_cluster

    - name: Wipe the host
      ansible.builtin.import_tasks: uninstall.yml
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_remove_node
  when: not ansible_check_mode
