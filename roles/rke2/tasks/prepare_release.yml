---
# The plan has checked it. A destination that ends in a slash is created.
- name: Copy RKE2's tarball to the host
  ansible.builtin.copy:
    src: "{{ __rke2_host.release.file }}"
    dest: "{{ __rke2_host.release.path | dirname }}/"
    mode: "0644"
    directory_mode: "0755"
    decrypt: false
  diff: false
