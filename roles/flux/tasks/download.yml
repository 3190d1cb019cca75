---
- name: Flux's release is in the air-gap folder
  kubemesh.cluster.flux_download:
  register: __flux_download
  run_once: true
  become: false
