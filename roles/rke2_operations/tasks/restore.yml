---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: look

# A failure here is judged by the next task, since no_log would hide its cause.
- name: Check the snapshot, and look for its token
  kubemesh.cluster.rke2_restore_info:
    snapshot: "{{ item.snapshot }}"
    bucket: "{{ __rke2_operation.secrets.bucket | string }}"
    data_dir: "{{ item.data_dir }}"
    snapshot_dir: "{{ item.snapshot_dir }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_operations_steps.calls }}"
  register: __rke2_looked
  become: true
  run_once: true
  failed_when: false
  no_log: true

- name: Decide on what was found
  ansible.builtin.import_tasks: decide.yml
  vars:
    __rke2_operations_name: restore

- name: Restore
  block:
    - name: Restore on one server
      become: true
      any_errors_fatal: true
      when: not ansible_check_mode
      vars:
        __rke2_operations_is_server: "{{ inventory_hostname in __rke2_operations_steps.hosts }}"
        __rke2_operations_is_first: "{{ inventory_hostname == __rke2_operations_steps.first }}"
        __rke2_operations_host: "{{ __rke2_operations_steps.hosts[inventory_hostname] }}"
      block:
        - name: Get ready while the cluster still runs
          ansible.builtin.import_tasks: restore_prepare.yml

        - name: Replace the data
          ansible.builtin.import_tasks: restore_load.yml

    - name: Bring the other nodes back
      ansible.builtin.import_tasks: converge.yml
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_restore
  when: not ansible_check_mode
