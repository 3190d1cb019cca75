---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Bring the hosts of the play to a verified RKE2 cluster, or change it safely
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
dependencies: []
