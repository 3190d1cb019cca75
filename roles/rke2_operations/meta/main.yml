---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Snapshot, restore, remove, reset and rotate, on a cluster that the role rke2 built
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
dependencies: []
