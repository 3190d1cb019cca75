---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Take hosts with NVIDIA GPUs to allocatable nvidia.com/gpu
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
allow_duplicates: true
dependencies: []
