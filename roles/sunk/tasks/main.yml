---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Install the device plugin, and plan with the GPUs that it finds
  ansible.builtin.include_tasks: gpus.yml
  when: "'gpus' in __sunk_stages and not ansible_check_mode"

- name: Set up NFS on the nodes
  kubemesh.cluster.slurm_nfs_host:
    server: "{{ __sunk_planned.nfs.server }}"
    environment: "{{ __rke2_environment | default({}) | to_json }}"
    timeout: "{{ __sunk_cluster.timeout }}"
  become: true
  ignore_unreachable: true
  register: __sunk_nfs
  when: inventory_hostname in __sunk_planned.nfs.hosts and not __rke2_failed_task | default('')

# With changes outstanding, check mode has said all that it can.
- name: Work from the controller
  run_once: true
  become: false
  delegate_to: localhost
  environment:
    TMPDIR: "{{ __sunk_cluster.scratch }}"
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ __sunk_cluster.python }}"
  when: __sunk_planned.record | length > 0 and not (ansible_check_mode and __sunk_stages | length > 0)
  block:
    # any_errors_fatal on the task above would also stop for a node that is only switched off.
    - name: Stop if a node got no NFS client
      kubemesh.cluster.show_failure:
        msg: NFS could not be set up on a node, as its error above says. Slurm is left as it was.
      when: >-
        ansible_play_hosts_all | difference(ansible_play_hosts) | map('extract', hostvars)
        | map(attribute='__sunk_nfs', default={}) | select('failed') | list | length > 0

    - name: Install or change Slurm
      ansible.builtin.include_tasks: install.yml
      when: __sunk_stages | length > 0

    - name: Set up the users' homes, and the accounts, QOS and limits
      kubemesh.cluster.sunk_users:
        cluster: "{{ __sunk_cluster }}"
      register: __sunk_users
      tags: [sunk_users]

    - name: Replace outdated compute pods as their jobs end, and resume their nodes
      kubemesh.cluster.sunk_repair:
        cluster: "{{ __sunk_cluster }}"
        save_state: "{{ __sunk_stages | length > 0 and __sunk_planned.record.backend == 'slinky' }}"
      register: __sunk_repair

    - name: Set the volumes to be kept if their claims are deleted
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.keep }}"
      when: "'keep' in __sunk_stages"

    - name: Set up monitoring
      ansible.builtin.include_tasks: monitoring.yml
      when: __sunk_stages | length > 0

    - name: Check Slurm, and after a change run test jobs
      kubemesh.cluster.slurm_verify:
        kubeconfig: "{{ __sunk_cluster.kubeconfig }}"
        context: "{{ __sunk_cluster.context or omit }}"
        jobs: "{{ __sunk_cluster.test_jobs or __sunk_stages | length > 0 or __sunk_repair is changed }}"
        timeout: "{{ __sunk_cluster.timeout }}"
      register: __sunk_verified
      tags: [sunk_verify]

    # Until now, the next run would wait for everything again, and submit the test jobs.
    - name: Record the change as finished
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.finish }}"
      when: "'finish' in __sunk_stages"

    - name: Find the login address
      kubemesh.cluster.sunk_report:
        cluster: "{{ __sunk_cluster }}"
        record: "{{ __sunk_planned.record }}"
        changed: "{{ __sunk_stages | length > 0 }}"
        passed: "{{ __sunk_verified.passed | default([]) }}"
        notes: "{{ __sunk_lock.notes | default([]) + __sunk_users.notes | default([]) + __sunk_verified.notes | default([]) }}"
      register: __sunk_report

    - name: Summary
      kubemesh.cluster.show_result:
        lines: "{{ __sunk_report.lines }}"
      when: __rke2_sums_up is not defined
