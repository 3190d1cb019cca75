---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Make a GKE cluster in a Google Cloud project, and put Slurm on it
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
dependencies: []
