---
- name: Blacklist nouveau
  ansible.builtin.copy:
    src: kubemesh-nouveau.conf
    dest: /etc/modprobe.d/kubemesh-nouveau.conf
    mode: "0644"

# The initramfs loads nouveau before the root file system's blacklist can be read.
- name: Put the blacklist in the initramfs
  ansible.builtin.command:
    argv: "{{ __nvidia_gpu_plan.initramfs }}"
  when: __nvidia_gpu_plan.initramfs | length > 0
  changed_when: true
