---
# Runs on the GPU hosts of this run. Nothing fails here: the result goes into the closing table.
- name: Read the driver and containerd's handlers again
  kubemesh.cluster.nvidia_gpu_host:
    data_dir: "{{ __rke2_planned.plan.hosts[inventory_hostname].data_dir }}"
  register: __nvidia_gpu_seen
  ignore_unreachable: true
  failed_when: false
  when: __nvidia_gpu_plan.look_again | default(false)

- name: The GPU nodes are labelled and advertise what they have
  kubemesh.cluster.nvidia_gpu_verify:
    data_dir: "{{ __rke2_progress.api.data_dir }}"
    timeout: "{{ __rke2_progress.timeout }}"
  delegate_to: "{{ __rke2_progress.api.host }}"
  register: __nvidia_gpu_result
  run_once: true
  ignore_unreachable: true
  failed_when: false
