---
- name: Go on only while no host has failed
  when: ansible_play_hosts | length == ansible_play_hosts_all | length
  block:
    - name: Change the keys
      become: true
      any_errors_fatal: true
      block:
        - name: Wait until each API server has loaded its keys
          kubemesh.cluster.rke2_encryption:
            data_dir: "{{ __rke2_operations_steps.readers[inventory_hostname] }}"
            timeout: "{{ __rke2_operations_timeout }}"
          register: __rke2_loaded
          when: inventory_hostname in __rke2_operations_steps.readers

        - name: Run the next stage of the rotation
          kubemesh.cluster.rke2_encryption:
            stage: "{{ __rke2_operations_stage }}"
            loaded: "{{ __rke2_operations_steps.readers | map('extract', hostvars, ['__rke2_loaded', 'key_names']) }}"
            data_dir: "{{ __rke2_operations_steps.leader.data_dir }}"
            timeout: "{{ __rke2_operations_timeout }}"
          when: inventory_hostname == __rke2_operations_steps.leader.host

    - name: Restart the other servers, which then take the keys from etcd
      ansible.builtin.include_tasks: converge.yml
      vars:
        __rke2_parts: [rke2_server]
      when: __rke2_operations_steps.has_followers
