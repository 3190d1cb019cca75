---
# Another run may have changed the cluster between the first look and the Lease, so that look only finds where it is.
- name: Hold the cluster
  become: true
  block:
    - name: Lock the cluster against other runs
      kubemesh.cluster.rke2_lease:
        identity: "{{ __rke2_operation.lease.identity }}"
        replaces: "{{ __rke2_operation.lease.replaces }}"
        seconds: "{{ __rke2_operation.lease.seconds }}"
        data_dir: "{{ item.data_dir }}"
      delegate_to: "{{ item.host }}"
      loop: "{{ __rke2_operation.lease.servers }}"
      loop_control:
        label: "{{ item.host }}"
        extended: true
        break_when: __rke2_asked.lost is not defined
      register: __rke2_asked
      run_once: true

    # The Lease goes with the API, in a restore for good.
    - name: Take the lock too
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: lock
      vars:
        __rke2_lock: "{{ __rke2_operation.lease.lock }}"

    - name: Note the locks that this run holds
      ansible.builtin.set_fact:
        __rke2_operations_held: "{{ __rke2_operation.lease }}"
      run_once: true

    - name: Observe the hosts again
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: observe
      vars:
        __rke2_hosts_may_be_off: true

- name: Work out the steps again
  ansible.builtin.import_tasks: work_out.yml
