---
- name: Prepare the servers
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
    tasks_from: prepare
  vars:
    __rke2_host: "{{ __rke2_operations_host }}"
  when: __rke2_operations_is_server

- name: The controller's snapshot is on the server
  when: __rke2_operations_is_first and __rke2_operations_steps.upload | length > 0
  block:
    - name: Create the folder for the snapshot
      ansible.builtin.file:
        path: "{{ __rke2_operations_steps.source | dirname }}"
        state: directory
        mode: "0700"

    - name: Copy the snapshot to the server
      ansible.builtin.copy:
        src: "{{ __rke2_operations_steps.upload }}"
        dest: "{{ __rke2_operations_steps.source }}"
        mode: "0600"
      diff: false

- name: Unpack the snapshot, and check it again
  kubemesh.cluster.rke2_restore:
    step: stage
    source: "{{ __rke2_operations_steps.source }}"
    digest: "{{ __rke2_operations_steps.digest }}"
    bucket: "{{ __rke2_operation.secrets.bucket | string }}"
  when: __rke2_operations_is_first
