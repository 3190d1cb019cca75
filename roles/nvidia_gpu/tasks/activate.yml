---
- name: Have the driver built, held and loaded
  kubemesh.cluster.nvidia_gpu_host:
    build: "{{ __nvidia_gpu_plan.build }}"
    hold: "{{ __nvidia_gpu_plan.hold }}"
    load: "{{ __nvidia_gpu_plan.load }}"
