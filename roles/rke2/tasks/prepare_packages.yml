---
- name: RKE2's repositories are known, and disabled for system updates
  ansible.builtin.copy:
    content: "{{ __rke2_host.packages.repositories }}"
    dest: "{{ __rke2_host.packages.path }}"
    mode: "0644"

# The scriptlets of SELinux policies keep their state there, and SUSE lacks it.
- name: RPM's state folder exists
  ansible.builtin.file:
    path: /var/lib/rpm-state
    state: directory
    mode: "0755"
  when: __rke2_host.packages.manager == 'zypper'

- name: RKE2's SELinux policy and the kernel's modules are installed
  kubemesh.cluster.rke2_packages:
    manager: "{{ __rke2_host.packages.manager }}"
    names: "{{ __rke2_host.packages.first }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_values.rke2_timeout }}"
  when: __rke2_host.packages.first | length > 0

- name: RKE2's packages are downloaded
  kubemesh.cluster.rke2_packages:
    manager: "{{ __rke2_host.packages.manager }}"
    names: "{{ __rke2_host.packages.turn }}"
    download_only: true
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_values.rke2_timeout }}"
  when: __rke2_host.packages.turn | length > 0
