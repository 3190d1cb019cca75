---
- name: Forget a cluster that the snapshot's replaces
  ansible.builtin.import_tasks: forget.yml

# Each step is done on every server before the next begins on any, so old and restored members never meet.
- name: Every server is marked, so that site.yml keeps away
  kubemesh.cluster.rke2_restore:
    step: begin
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
  when: __rke2_operations_is_server

# A kubelet that kept running would wait for revisions that the restored etcd does not have.
- name: RKE2 is stopped on the agents
  kubemesh.cluster.rke2_uninstall:
    state: stopped
    timeout: "{{ __rke2_operations_timeout }}"
  when: inventory_hostname in __rke2_operations_steps.agents

# On every server before any loses its pods, since one of them may be the NFS server.
- name: No pod on a server has NFS mounted
  kubemesh.cluster.rke2_uninstall:
    state: unmounted
    timeout: "{{ __rke2_operations_timeout }}"
  when: __rke2_operations_is_server

- name: RKE2 and etcd are stopped on every server
  kubemesh.cluster.rke2_restore:
    step: stop
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
    timeout: "{{ __rke2_operations_timeout }}"
  when: __rke2_operations_is_server

- name: The old data is moved aside
  kubemesh.cluster.rke2_restore:
    step: set_aside
    snapshot_dir: "{{ __rke2_operations_steps.snapshot_dirs[inventory_hostname] }}"
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
  when: __rke2_operations_is_server

- name: One server runs the snapshot
  when: __rke2_operations_is_first
  block:
    - name: The release is installed
      ansible.builtin.include_role:
        name: kubemesh.cluster.rke2
        tasks_from: release
      vars:
        __rke2_host: "{{ __rke2_operations_host }}"

    - name: The snapshot is loaded
      kubemesh.cluster.rke2_restore:
        step: load
        files: "{{ __rke2_operation.secrets.files | string }}"
        data_dir: "{{ __rke2_operations_host.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"

    - name: RKE2 is up
      kubemesh.cluster.rke2_service:
        role: server
        api: "{{ __rke2_operations_host.api }}"
        snapshot_dir: "{{ __rke2_operations_host.snapshot_dir }}"
        proven: true
        data_dir: "{{ __rke2_operations_host.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"

    - name: Hosts that were reinstalled since the snapshot may join
      kubemesh.cluster.rke2_restore:
        step: admit
        nodes: "{{ __rke2_operations_steps.nodes }}"
        replaced: "{{ __rke2_operations_steps.replaced }}"
        data_dir: "{{ __rke2_operations_host.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"
      when: __rke2_operations_steps.admit

- name: The marks are gone, and site.yml can finish from here
  kubemesh.cluster.rke2_restore:
    step: finish
  when: __rke2_operations_is_server
