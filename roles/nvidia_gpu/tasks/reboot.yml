---
- name: The host is rebooted for its GPU driver
  ansible.builtin.reboot:
    msg: "kubemesh.cluster: {{ __nvidia_gpu_plan.reboot }}"
    reboot_timeout: "{{ __rke2_planned.plan.timeout }}"
