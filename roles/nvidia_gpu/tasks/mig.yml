---
- name: Create the MIG devices, now and at each boot
  kubemesh.cluster.nvidia_gpu_host:
    mig_unit: "{{ __nvidia_gpu_plan.mig_unit }}"
    now: "{{ __nvidia_gpu_plan.split }}"
