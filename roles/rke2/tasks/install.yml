---
# Only now, at the node's own turn: a host that rebooted earlier would have come up ahead of the servers.
- name: The configuration is in place
  kubemesh.cluster.rke2_files:
    role: "{{ __rke2_host.role }}"
  register: __rke2_files

- name: Install the release
  ansible.builtin.import_tasks: release.yml
