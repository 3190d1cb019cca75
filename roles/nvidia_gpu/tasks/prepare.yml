---
# Before RKE2 starts or restarts, since only then does it look for the toolkit.
- name: Install the driver and the toolkit with apt
  ansible.builtin.include_tasks: apt.yml
  when: "'apt' in __nvidia_gpu_plan.tasks"

- name: Install the driver and the toolkit with dnf
  ansible.builtin.include_tasks: dnf.yml
  when: "'dnf' in __nvidia_gpu_plan.tasks"

- name: Keep nouveau off the GPUs
  ansible.builtin.include_tasks: nouveau.yml
  when: "'nouveau' in __nvidia_gpu_plan.tasks"

- name: Build, hold and load the driver
  ansible.builtin.include_tasks: activate.yml
  when: "'activate' in __nvidia_gpu_plan.tasks"

- name: Start the driver's daemons
  kubemesh.cluster.long_step:
    kubemesh.cluster.nvidia_gpu_host:
      services: "{{ __nvidia_gpu_plan.services }}"
      now: "{{ __nvidia_gpu_plan.reboot | length == 0 }}"
  when: "'services' in __nvidia_gpu_plan.tasks"

- name: Split the GPUs
  ansible.builtin.include_tasks: mig.yml
  when: "'mig' in __nvidia_gpu_plan.tasks"

# Only a host that has not joined yet. A node reboots while it is drained.
- name: Reboot for the driver
  ansible.builtin.include_tasks: reboot.yml
  when: "'reboot' in __nvidia_gpu_plan.tasks"
