---
- name: The tarball is downloaded, and matches its checksum
  kubemesh.cluster.rke2_download:
    url: "{{ __rke2_host.release.url }}"
    checksums: "{{ __rke2_host.release.checksums }}"
    dest: "{{ __rke2_host.release.path }}"
    environment: "{{ __rke2_environment | to_json }}"
  when: __rke2_host.release.url | length > 0

# The plan has checked it. A destination that ends in a slash is created.
- name: The tarball is copied from the controller
  ansible.builtin.copy:
    src: "{{ __rke2_host.release.file }}"
    dest: "{{ __rke2_host.release.path | dirname }}/"
    mode: "0644"
    directory_mode: "0755"
    decrypt: false
  diff: false
  when: __rke2_host.release.file | length > 0
