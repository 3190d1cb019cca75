---
- name: Add RKE2's repositories, disabled for system updates
  ansible.builtin.copy:
    content: "{{ __rke2_host.packages.repositories }}"
    dest: "{{ __rke2_host.packages.path }}"
    mode: "0644"

# The scriptlets of SELinux policies keep their state there, and SUSE lacks it.
- name: Create RPM's state folder
  ansible.builtin.file:
    path: /var/lib/rpm-state
    state: directory
    mode: "0755"
  when: __rke2_host.packages.manager == 'zypper'

- name: Install RKE2's SELinux policy and the kernel's modules
  kubemesh.cluster.rke2_packages:
    manager: "{{ __rke2_host.packages.manager }}"
    names: "{{ __rke2_host.packages.first }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_values.rke2_timeout }}"
  when: __rke2_host.packages.first | length > 0

- name: Download RKE2's packages
  kubemesh.cluster.rke2_packages:
    manager: "{{ __rke2_host.packages.manager }}"
    names: "{{ __rke2_host.packages.turn }}"
    download_only: true
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_values.rke2_timeout }}"
  when: __rke2_host.packages.turn | length > 0
