---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: The nodes can mount and serve NFS
  kubemesh.cluster.slurm_nfs_host:
    server: "{{ __sunk_planned.nfs.server }}"
    environment: "{{ __rke2_settings.settings['values'].rke2_environment | default({}) | to_json }}"
    timeout: "{{ __sunk_planned.cluster.timeout }}"
  become: true
  ignore_unreachable: true
  register: __sunk_nfs
  when: inventory_hostname in __sunk_planned.nfs.hosts

# With changes outstanding, check mode has said all that it can.
- name: Work from the controller
  run_once: true
  when: __sunk_planned.record | length > 0 and not (ansible_check_mode and __sunk_planned.stages | length > 0)
  block:
    # any_errors_fatal on the task above would also stop for a node that is only switched off.
    - name: Stop if a node got no NFS client
      ansible.builtin.fail:
        msg: NFS could not be set up on a node, as its error above says. Slurm is left as it was.
      when: >-
        ansible_play_hosts_all | difference(ansible_play_hosts) | map('extract', hostvars)
        | map(attribute='__sunk_nfs', default={}) | select('failed') | list | length > 0

    - name: Install or change Slurm
      ansible.builtin.import_tasks: install.yml

    - name: Users have their homes and associations
      kubemesh.cluster.sunk_users:
      register: __sunk_users
      tags: [sunk_users]

    - name: Compute nodes are registered rightly, and open to jobs
      kubemesh.cluster.sunk_repair:
      register: __sunk_repair

    - name: Monitoring is set up, and what is no longer wanted is gone
      kubemesh.cluster.sunk_apply:
        stage: monitoring
      when: "'monitoring' in __sunk_planned.stages"

    - name: Slurm works
      kubemesh.cluster.slurm_verify:
        kubeconfig: "{{ __sunk_planned.cluster.kubeconfig }}"
        context: "{{ __sunk_planned.cluster.context or omit }}"
        jobs: "{{ __sunk_planned.cluster.test_jobs or __sunk_planned.stages | length > 0 or __sunk_repair is changed }}"
        timeout: "{{ __sunk_planned.cluster.timeout }}"
      delegate_to: localhost
      register: __sunk_verified
      tags: [sunk_verify]
      vars:
        ansible_become: false
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    # Until now, the next run would wait for everything again, and submit the test jobs.
    - name: The change is recorded as finished
      kubemesh.cluster.sunk_apply:
        stage: finish
      when: "'finish' in __sunk_planned.stages"

    - name: Find the way in
      kubemesh.cluster.sunk_report:
      register: __sunk_report

    - name: Slurm
      ansible.builtin.debug:
        msg: "{{ __sunk_report.lines }}"

    - name: Publish the result
      ansible.builtin.set_stats:
        data:
          kubemesh_slurm: "{{ __sunk_report.stats }}"
        aggregate: false
