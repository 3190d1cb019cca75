---
- name: Take one node through its restart
  block:
    - name: Drain and restart the node
      ansible.builtin.import_tasks: restart.yml
  rescue:
    - name: Record the failure
      ansible.builtin.import_tasks: record_failure.yml

    # Failing this, the role sunk lifts the drain in the next run that gets so far.
    - name: Resume the node in Slurm after the failure
      kubemesh.cluster.slurm_drain:
        name: "{{ __rke2_host.node_name }}"
        state: resumed
        data_dir: "{{ item.data_dir }}"
        timeout: 30
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_host.api_servers }}"
      loop_control:
        label: "{{ item.host }}"
        extended: true
        break_when: __rke2_asked.lost is not defined
      register: __rke2_asked
      failed_when: false
      when: __rke2_slurm_drain.results[-1].nodes | default([]) | length > 0
