---
# First, so that every later file gets its label from RKE2's SELinux policy.
- name: Get the packages
  ansible.builtin.include_tasks: prepare_packages.yml
  when: "'packages' in __rke2_host.preparation"

- name: Get the tarball
  ansible.builtin.include_tasks: prepare_release.yml
  when: "'release' in __rke2_host.preparation"

- name: Copy the image archives
  ansible.builtin.include_tasks: prepare_images.yml
  when: "'images' in __rke2_host.preparation"

- name: Prepare the kernel
  ansible.builtin.include_tasks: prepare_kernel.yml
  when: "'kernel' in __rke2_host.preparation"

- name: Prepare the system
  ansible.builtin.include_tasks: prepare_system.yml
  when: "'system' in __rke2_host.preparation"

- name: Prepare the firewall
  ansible.builtin.include_tasks: prepare_firewall.yml
  when: "'firewall' in __rke2_host.preparation"

- name: The updates are downloaded
  kubemesh.cluster.rke2_patch:
    step: prepare
    packages: "{{ __rke2_host.patch.download }}"
    ask_reboot: "{{ __rke2_host.patch.ask_reboot }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_host.patch.timeout }}"
  when: "'patch' in __rke2_host.preparation"
