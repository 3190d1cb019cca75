---
- name: Forget a cluster that the snapshot's replaces
  ansible.builtin.import_tasks: forget.yml

# Each step is done on every server before the next begins on any, so old and restored members never meet.
- name: Mark the servers as being restored
  kubemesh.cluster.rke2_restore:
    step: begin
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
  when: __rke2_operations_is_server

# A kubelet that kept running would wait for revisions that the restored etcd does not have.
- name: Stop RKE2 on the agents
  kubemesh.cluster.rke2_uninstall:
    state: stopped
    timeout: "{{ __rke2_operations_timeout }}"
  when: inventory_hostname in __rke2_operations_steps.agents

# On every server before any loses its pods, since one of them may be the NFS server.
- name: Unmount the pods' NFS volumes on the servers
  kubemesh.cluster.rke2_uninstall:
    state: unmounted
    timeout: "{{ __rke2_operations_timeout }}"
  when: __rke2_operations_is_server

- name: Stop RKE2 and etcd on every server
  kubemesh.cluster.rke2_restore:
    step: stop
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
    timeout: "{{ __rke2_operations_timeout }}"
  when: __rke2_operations_is_server

- name: Move the old etcd data aside
  kubemesh.cluster.rke2_restore:
    step: set_aside
    snapshot_dir: "{{ __rke2_operations_steps.snapshot_dirs[inventory_hostname] }}"
    data_dir: "{{ __rke2_operations_steps.data_dirs[inventory_hostname] }}"
  when: __rke2_operations_is_server

- name: One server runs the snapshot
  when: __rke2_operations_is_first
  block:
    - name: Install RKE2
      ansible.builtin.include_role:
        name: kubemesh.cluster.rke2
        tasks_from: release
      vars:
        __rke2_host: "{{ __rke2_operations_host }}"

    - name: Load the snapshot
      kubemesh.cluster.rke2_restore:
        step: load
        files: "{{ __rke2_operation.secrets.files | string }}"
        data_dir: "{{ __rke2_operations_host.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"

    - name: Start RKE2
      kubemesh.cluster.rke2_service:
        role: server
        api: "{{ __rke2_operations_host.api }}"
        snapshot_dir: "{{ __rke2_operations_host.snapshot_dir }}"
        proven: true
        data_dir: "{{ __rke2_operations_host.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"

    - name: Let hosts join that were reinstalled since the snapshot
      kubemesh.cluster.rke2_restore:
        step: admit
        nodes: "{{ __rke2_operations_steps.nodes }}"
        replaced: "{{ __rke2_operations_steps.replaced }}"
        data_dir: "{{ __rke2_operations_host.data_dir }}"
        timeout: "{{ __rke2_operations_timeout }}"
      when: __rke2_operations_steps.admit

- name: Mark the restore as loaded, so that site.yml can finish it
  kubemesh.cluster.rke2_restore:
    step: finish
  when: __rke2_operations_is_server
