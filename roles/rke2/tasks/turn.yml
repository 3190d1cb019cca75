---
- name: Take one node through its change
  block:
    - name: Change the node
      ansible.builtin.include_tasks:
        file: "{{ 'restart.yml' if __rke2_wave.action == 'restart' else 'start.yml' }}"

    - name: The node is done
      ansible.builtin.set_fact:
        __rke2_outcome:
          done: true
  rescue:
    - name: Record the failure
      ansible.builtin.import_tasks: record_failure.yml

    # Failing this, the role sunk lifts the drain in the next run that gets so far.
    - name: Slurm's drain is lifted
      kubemesh.cluster.slurm_drain:
        name: "{{ __rke2_host.node_name }}"
        state: resumed
        data_dir: "{{ __rke2_host.api_data_dir }}"
        timeout: 30
      delegate_to: "{{ __rke2_host.api_host }}"
      failed_when: false
      ignore_unreachable: true
      when: __rke2_slurm_drain.nodes | default([]) | length > 0
