---
- name: Let go of the cluster
  become: true
  block:
    # Should this fail, the Lease expires by itself.
    - name: Unlock the cluster
      kubemesh.cluster.rke2_lease:
        identity: "{{ __rke2_operations_held.identity }}"
        state: released
        data_dir: "{{ item.data_dir }}"
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_operations_held.servers | default([]) }}"
      loop_control:
        label: "{{ item.host }}"
        extended: true
        break_when: __rke2_asked.lost is not defined
      register: __rke2_asked
      run_once: true
      failed_when: false

    - name: Release the lock too
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: unlock
      vars:
        __rke2_lock: "{{ __rke2_operations_held.lock | default(none) }}"

    - name: Note that this run holds no lock
      ansible.builtin.set_fact:
        __rke2_operations_held: null
      run_once: true
