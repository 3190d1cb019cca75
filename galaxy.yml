---
namespace: kubemesh
name: cluster
version: 0.1.0
readme: README.md
authors:
  - kubemesh.cluster maintainers
description: From Linux hosts to a verified RKE2 cluster with Cilium, LAN load balancing and NVIDIA GPUs
license:
  - GPL-3.0-or-later
repository: "" # the project has no public address yet
tags: [infrastructure, linux, kubernetes, rke2, cilium, nvidia]
dependencies:
  ansible.posix: ">=1.6.0"
build_ignore:
  - .*
  - collections
  - conftest.py
  - Makefile
  - molecule
  - pyproject.toml
  - requirements-dev.txt
  - tests
