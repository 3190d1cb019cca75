---
namespace: kubemesh
name: cluster
version: 0.1.0
readme: README.md
authors:
  - kubemesh.cluster maintainers
description: From Linux hosts to a verified RKE2 cluster with Cilium, LAN load balancing, NVIDIA GPUs, Slurm and Flux
license:
  - GPL-3.0-or-later
# Galaxy requires an address, and the project has no public one yet. Set it before publishing.
repository: https://git.example.com/kubemesh-cluster
tags: [infrastructure, linux, kubernetes, rke2, cilium, nvidia, slurm, gke, flux]
dependencies:
  ansible.posix: ">=1.6.0"
  community.general: ">=10.0.0"
  kubernetes.core: ">=5.0.0"
build_ignore:
  - .*
  - ansible.cfg
  - collections
  - conftest.py
  - context
  - Makefile
  - molecule
  - pyproject.toml
  - requirements-dev.txt
  - site.yml
  - tests
  - tools
