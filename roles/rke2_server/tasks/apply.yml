---
- name: Do the servers' part of the plan
  become: true
  block:
    # A failure is recorded, so that the summary still prints.
    - name: Place the manifests before any server starts
      when: inventory_hostname in __rke2_plan.manifests and not __rke2_failed_task | default('')
      block:
        - name: Update the manifests on the servers
          ansible.builtin.import_tasks: manifests.yml
          vars:
            __rke2_server_manifests: "{{ __rke2_plan.manifests[inventory_hostname] }}"
      rescue:
        - name: Record the failure
          ansible.builtin.import_role:
            name: kubemesh.cluster.rke2
            tasks_from: record_failure

    # A wave is the hosts that go together. Servers that are down do, since none would find its quorum alone.
    # Every host includes every wave. With a condition per host, Ansible would order the waves by who answered first.
    - name: Start the first or any stopped server, then restart and join the others one at a time
      ansible.builtin.include_tasks: wave.yml
      loop: "{{ __rke2_plan.waves | selectattr('role', 'eq', 'server') }}"
      loop_control:
        loop_var: __rke2_wave
        label: "{{ __rke2_wave.hosts[:6] | join(', ') }}"
