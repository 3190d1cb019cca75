---
# NVIDIA signs the packages of its driver repository, and the metadata of its toolkit repository.
- name: Add the signed repositories
  ansible.builtin.yum_repository:
    name: "{{ item.name }}"
    description: Managed by kubemesh.cluster
    baseurl: "{{ item.url }}"
    gpgkey: "{{ item.key_url }}"
    gpgcheck: "{{ not item.signed_metadata }}"
    repo_gpgcheck: "{{ item.signed_metadata }}"
    mode: "0644"
  loop: "{{ __nvidia_gpu_plan.repositories }}"
  loop_control:
    label: "{{ item.url }}"

# The dnf module can only install a stream together with a profile, and those bring a desktop's packages.
- name: Select the driver's module stream
  ansible.builtin.command:
    argv: [dnf, --assumeyes, module, enable, "{{ item }}"]
  loop: "{{ __nvidia_gpu_plan.streams }}"
  changed_when: true

# Not the dnf module, which cannot run on EL 8.
- name: Install the NVIDIA packages
  kubemesh.cluster.long_step:
    ansible.builtin.command:
      argv: "{{ ['dnf', '--assumeyes', '--best', '--setopt=install_weak_deps=False', 'install'] + item }}"
  loop: "{{ __nvidia_gpu_plan.batches }}"
  loop_control:
    label: "{{ item | join(' ') }}"
