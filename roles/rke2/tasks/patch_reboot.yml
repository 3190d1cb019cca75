---
- name: Check whether the host needs a reboot, and can have one
  kubemesh.cluster.rke2_patch:
    step: check
  register: __rke2_reboot

- name: Reboot the host
  kubemesh.cluster.long_step:
    ansible.builtin.reboot:
      msg: "kubemesh.cluster: {{ __rke2_reboot.reasons | join(', ') }}"
      reboot_timeout: "{{ __rke2_host.patch.timeout }}"
  register: __rke2_rebooted
  when: __rke2_host.patch.may_reboot and __rke2_reboot.reasons | length > 0
