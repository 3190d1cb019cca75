---
galaxy_info:
  author: kubemesh.cluster maintainers
  description: Create a project, job templates and surveys in AWX
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: Debian
    - name: Ubuntu
allow_duplicates: true
dependencies: []
