---
- name: Work once, on the controller
  run_once: true
  become: false
  block:
    - name: Flux is installed and connected
      kubemesh.cluster.flux_install:
      register: __flux_installed

    - name: Flux has applied the repository
      kubemesh.cluster.flux_wait:
      when: __flux_installed.wait
