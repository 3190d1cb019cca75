---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Install, join or change the RKE2 servers of the play
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
dependencies: []
