---
# ansible-builder build --file automation/execution-environment.yml --tag kubemesh-ee
# The collection itself is not in the image: a job takes it from the project, so that playbooks and roles match.
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream10
dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3
  ansible_core:
    package_pip: ansible-core>=2.18,<2.23
  ansible_runner:
    package_pip: ansible-runner
  galaxy: ../requirements.yml
  python: ../requirements.txt
  system: ../bindep.txt
additional_build_steps:
  append_final:
    - ARG HELM_VERSION=v4.2.0
    - >-
      RUN cd /tmp && system=linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
      && archive=helm-$HELM_VERSION-$system.tar.gz
      && curl -fsSL -O https://get.helm.sh/$archive -O https://get.helm.sh/$archive.sha256sum
      && sha256sum --check $archive.sha256sum
      && python3 -m tarfile --extract $archive
      && install $system/helm /usr/local/bin/helm
      && rm -r $system $archive $archive.sha256sum
