---
- name: List each host's updates
  kubemesh.cluster.rke2_patch:
    step: look
    packages: "{{ __rke2_values.rke2_patch_packages }}"
    driver: "{{ __rke2_values.rke2_patch_gpu_driver }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_values.rke2_timeout }}"
  become: true
  register: __rke2_pending
  failed_when: false
  when: __rke2_observation.observed is defined and not __rke2_values.rke2_maintenance
