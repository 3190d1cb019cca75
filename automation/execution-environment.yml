---
# ansible-builder build --file automation/execution-environment.yml --tag kubemesh-ee
# The collection itself is not in the image: a job takes it from the project, so that playbooks and roles match.
version: 3
images:
  base_image:
    # Not Stream 10, which needs x86-64-v3. Old servers, and virtual machines with a default CPU, lack that.
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.18,<2.23
  ansible_runner:
    package_pip: ansible-runner
  galaxy: ../requirements.yml
  python: ../requirements.txt
  system: ../bindep.txt
additional_build_files:
  - src: install-programs.sh
    dest: programs
additional_build_steps:
  append_final:
    - COPY _build/programs/install-programs.sh /tmp/
    - ENV CLOUDSDK_PYTHON=/usr/bin/python3.12
    - RUN sh /tmp/install-programs.sh && rm /tmp/install-programs.sh
