---
- name: Start one node, or update its files
  block:
    - name: Install and configure
      ansible.builtin.import_tasks: install.yml

    - name: Enable RKE2 at boot
      ansible.builtin.systemd_service:
        name: rke2-{{ __rke2_host.role }}
        enabled: true
      when: __rke2_host.enable and __rke2_host.action in ['refresh', 'defer']

    - name: Start RKE2
      kubemesh.cluster.rke2_service:
        role: "{{ __rke2_host.role }}"
        etcd: "{{ __rke2_host.etcd }}"
        api: "{{ __rke2_host.api }}"
        snapshot_dir: "{{ __rke2_host.snapshot_dir }}"
        data_dir: "{{ __rke2_host.data_dir }}"
        proven: true
        timeout: "{{ __rke2_timeout }}"
      when: __rke2_host.action not in ['refresh', 'defer']
  rescue:
    - name: Record the failure
      ansible.builtin.import_tasks: record_failure.yml
