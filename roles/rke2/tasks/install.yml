---
# Only now, at the node's own turn: a host that rebooted earlier would have come up ahead of the servers.
- name: The configuration is in place
  kubemesh.cluster.rke2_files:
    role: "{{ __rke2_host.role }}"
  register: __rke2_files

- name: The release is installed
  kubemesh.cluster.rke2_install:
    archive: "{{ __rke2_host.release.path }}"
    version: "{{ __rke2_host.version }}"
    role: "{{ __rke2_host.role }}"
  when: __rke2_host.install
