---
- name: Kernel modules are loaded
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __rke2_host.kernel.modules }}"

- name: They are loaded at boot
  kubemesh.cluster.rke2_kernel_modules:
    at_boot: "{{ __rke2_host.kernel.modules_at_boot }}"
  when: __rke2_host.kernel.modules_at_boot | length > 0

# No reload: it would also re-apply other files, and undo what Cilium has set on a live node.
- name: Sysctls are set, now and at boot
  ansible.posix.sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.d/90-kubemesh.conf
    sysctl_set: true
    reload: false
  loop: "{{ __rke2_host.kernel.sysctls | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
