---
- name: Reboot the host for its GPU driver
  kubemesh.cluster.long_step:
    ansible.builtin.reboot:
      msg: "kubemesh.cluster: {{ __nvidia_gpu_plan.reboot }}"
      reboot_timeout: "{{ __rke2_planned.plan.timeout }}"
