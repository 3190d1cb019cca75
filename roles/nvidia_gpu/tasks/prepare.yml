---
# Before RKE2 starts or restarts, since only then does it look for the toolkit.
- name: Prepare the host's GPUs
  ansible.builtin.include_tasks: "{{ __nvidia_gpu_step }}.yml"
  loop: "{{ __nvidia_gpu_plan.tasks }}"
  loop_control:
    loop_var: __nvidia_gpu_step
