---
# First, so that every later file gets its label from RKE2's SELinux policy.
- name: Get the packages
  ansible.builtin.include_tasks: prepare_packages.yml
  when: "'packages' in __rke2_host.preparation"

- name: Copy the release
  ansible.builtin.include_tasks: prepare_release.yml
  when: "'release' in __rke2_host.preparation and __rke2_host.release.file | length > 0"

- name: Copy the image archives
  ansible.builtin.include_tasks: prepare_images.yml
  when: "'images' in __rke2_host.preparation"

- name: Download RKE2 and prepare the kernel, where needed
  kubemesh.cluster.rke2_prepare:
    release: "{{ __rke2_host.release if __rke2_downloads else omit }}"
    modules: "{{ __rke2_host.kernel.modules | default([]) }}"
    at_boot: "{{ __rke2_host.kernel.modules_at_boot | default('') }}"
    sysctls: "{{ __rke2_host.kernel.sysctls | default({}) if __rke2_host.kernel.first | default(false) else {} }}"
    environment: "{{ __rke2_environment | to_json }}"
  vars:
    __rke2_downloads: "{{ 'release' in __rke2_host.preparation and __rke2_host.release.url | length > 0 }}"
  when: __rke2_downloads or 'kernel' in __rke2_host.preparation

# No reload: it would also re-apply other files, and undo what Cilium has set on a live node.
- name: Correct the sysctls, now and for the next boot
  ansible.posix.sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.d/90-kubemesh.conf
    sysctl_set: true
    reload: false
  loop: "{{ [] if __rke2_host.kernel.first | default(true) else __rke2_host.kernel.sysctls | dict2items }}"
  loop_control:
    label: "{{ item.key }}"

- name: Prepare the system
  ansible.builtin.include_tasks: prepare_system.yml
  when: "'system' in __rke2_host.preparation"

- name: Prepare the firewall
  ansible.builtin.include_tasks: prepare_firewall.yml
  when: "'firewall' in __rke2_host.preparation"

- name: Download the updates
  kubemesh.cluster.rke2_patch:
    step: prepare
    packages: "{{ __rke2_host.patch.download }}"
    ask_reboot: "{{ __rke2_host.patch.ask_reboot }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_host.patch.timeout }}"
  when: "'patch' in __rke2_host.preparation"
