---
- name: Build the driver's module for the running kernel
  kubemesh.cluster.nvidia_gpu_host:
    build: "{{ __nvidia_gpu_plan.build }}"
  register: __nvidia_gpu_built

# A system update would replace the libraries under the loaded module, and no GPU would work until a reboot.
- name: Hold the driver's packages, dependencies included
  when: __nvidia_gpu_plan.hold
  vars:
    __nvidia_gpu_loose: "{{ __nvidia_gpu_built.gpu.driver_packages | dict2items | rejectattr('value') | map(attribute='key') }}"
  block:
    - name: Hold the driver's packages with dpkg
      ansible.builtin.dpkg_selections:
        name: "{{ item }}"
        selection: hold
      loop: "{{ __nvidia_gpu_loose if __nvidia_gpu_plan.manager == 'apt' else [] }}"

    - name: Lock the driver's packages with dnf
      community.general.dnf_versionlock:
        name: "{{ __nvidia_gpu_loose }}"
      when: __nvidia_gpu_plan.manager == 'dnf' and __nvidia_gpu_loose | length > 0

# Not community.general.modprobe, which would not say that Secure Boot is the cause of a refusal.
- name: Load the driver's module
  kubemesh.cluster.nvidia_gpu_host:
    load: true
  when: __nvidia_gpu_plan.load
