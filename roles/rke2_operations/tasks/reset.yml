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
    - name: Stop RKE2, and unmount the pods' NFS volumes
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

- name: Fail the hosts that could not be reset
  kubemesh.cluster.show_failure:
    msg: The host could not be observed, as its error above says.
  when: inventory_hostname in __rke2_operations_steps.unseen
