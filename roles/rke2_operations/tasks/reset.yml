---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: reset

- name: Reset the hosts
  become: true
  block:
    - name: Forget a cluster that ends
      ansible.builtin.import_tasks: forget.yml

    # On every host before any is wiped, since one of them may run the NFS server.
    - name: RKE2 is stopped, and no pod has NFS mounted
      kubemesh.cluster.rke2_uninstall:
        state: unmounted
        timeout: "{{ __rke2_operations_timeout }}"
      when: inventory_hostname in __rke2_operations_steps.data_dirs and not ansible_check_mode

    - name: Wipe the hosts
      ansible.builtin.import_tasks: uninstall.yml
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_reset
  when: not ansible_check_mode

- name: The host was not reset
  ansible.builtin.fail:
    msg: "It could not be observed: {{ __rke2_operations_steps.unseen[inventory_hostname] }}"
  when: inventory_hostname in __rke2_operations_steps.unseen
