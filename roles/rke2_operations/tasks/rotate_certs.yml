---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: rotate_certs

- name: Renew the certificates
  when: not ansible_check_mode
  block:
    - name: Mark the certificates for renewal at the next restart
      kubemesh.cluster.rke2_rotation:
        step: certificates
      become: true
      when: inventory_hostname in __rke2_operations_steps.hosts

    - name: Restart the servers one at a time, then the agents
      ansible.builtin.import_tasks: converge.yml
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_operation }}"
    __rke2_operations_stat: kubemesh_rotate_certs
  when: not ansible_check_mode
