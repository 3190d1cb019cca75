---
# Only now, at the node's own turn: a host that rebooted earlier would have come up ahead of the servers.
- name: Write RKE2's configuration
  kubemesh.cluster.rke2_files:
    role: "{{ __rke2_host.role }}"
  register: __rke2_files

- name: Install the release
  ansible.builtin.import_tasks: release.yml
