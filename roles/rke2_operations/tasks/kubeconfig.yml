---
- name: Validate, observe and decide
  ansible.builtin.import_tasks: begin.yml
  vars:
    __rke2_operations_name: kubeconfig

- name: Grant or revoke
  become: true
  block:
    - name: Grant or revoke the client's access
      kubemesh.cluster.rke2_client:
        access: "{{ __rke2_operations_steps.access }}"
        file: "{{ __rke2_operations_steps.file }}"
        data_dir: "{{ __rke2_operations_steps.api.data_dir }}"
      delegate_to: "{{ __rke2_operations_steps.api.host }}"
      register: __rke2_client
      run_once: true
      no_log: true
  always:
    - name: Let other runs in
      ansible.builtin.import_tasks: release_lease.yml

- name: Stop, since the client's access could not be set
  kubemesh.cluster.show_failure:
    msg: "{{ __rke2_client.problem }}"
  run_once: true
  when: __rke2_client.problem is defined

- name: Sum up
  ansible.builtin.import_tasks: end.yml
  vars:
    __rke2_operations_result: "{{ __rke2_client }}"
    __rke2_operations_stat: kubemesh_kubeconfig
