---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Install Flux, connect it to a Git repository, and bootstrap tenant clusters from it
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
dependencies: []
