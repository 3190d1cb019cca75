---
- name: Make a plan for this role alone, and run it
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
  vars:
    __rke2_parts: [nvidia_gpu]
  when: __rke2_step is not defined

# The driver and the toolkit are there by now: the role rke2 runs prepare.yml before it starts or restarts a node.
# Nothing fails here. The result goes into the summary.
- name: Check the GPU hosts of this run
  become: true
  when: __rke2_step is defined
  block:
    - name: Create the RuntimeClass nvidia if it is missing
      kubemesh.cluster.nvidia_gpu_runtime_class:
        after_operator: "{{ __rke2_plan.addons.nvidia_gpu.operator_leaves }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        timeout: "{{ __rke2_progress.timeout }}"
      delegate_to: "{{ __rke2_progress.api.host }}"
      register: __nvidia_gpu_class
      run_once: true
      failed_when: false
      when: __rke2_plan.addons.nvidia_gpu.runtime_class

    # RKE2 looks for the toolkit only as it starts, and the RuntimeClass exists either way.
    - name: Start CUDA, and read the driver and containerd's handlers again
      kubemesh.cluster.nvidia_gpu_host:
        data_dir: "{{ __rke2_host.data_dir }}"
      register: __nvidia_gpu_seen
      ignore_unreachable: true
      failed_when: false
      when: __nvidia_gpu_plan.look_again | default(false)

    - name: Label the GPU nodes, and check that they offer their GPUs
      kubemesh.cluster.nvidia_gpu_verify:
        runtime_class: "{{ __nvidia_gpu_class }}"
        not_ready: "{{ __rke2_verified.node_problems | default({}) }}"
        data_dir: "{{ __rke2_progress.api.data_dir }}"
        timeout: "{{ __rke2_progress.timeout }}"
      delegate_to: "{{ __rke2_progress.api.host }}"
      register: __nvidia_gpu_result
      run_once: true
      failed_when: false
