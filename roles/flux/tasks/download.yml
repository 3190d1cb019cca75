---
- name: Download Flux into the air-gap folder
  kubemesh.cluster.flux_download:
  register: __flux_download
  run_once: true
  become: false
