---
- name: Install RKE2
  kubemesh.cluster.rke2_install:
    archive: "{{ __rke2_host.release.path }}"
    version: "{{ __rke2_host.version }}"
    role: "{{ __rke2_host.role }}"
  when: __rke2_host.install and __rke2_host.release is not none

- name: Install RKE2's packages
  kubemesh.cluster.rke2_packages:
    manager: "{{ __rke2_host.packages.manager }}"
    names: "{{ __rke2_host.packages.turn }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_values.rke2_timeout }}"
  when: __rke2_host.install and __rke2_host.release is none

# RKE2 imports every archive at each start.
- name: Delete the image archives that are no longer needed
  ansible.builtin.file:
    path: "{{ __rke2_host.data_dir }}/agent/images/{{ item }}"
    state: absent
  loop: "{{ __rke2_host.images.remove | default([]) }}"
