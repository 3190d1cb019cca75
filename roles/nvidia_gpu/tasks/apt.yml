---
- name: Fetch the keys that sign NVIDIA's repositories
  kubemesh.cluster.rke2_download:
    url: "{{ item.key_url }}"
    dest: "{{ item.key_file }}"
    environment: "{{ __rke2_environment | to_json }}"
  loop: "{{ __nvidia_gpu_plan.signing_keys }}"
  loop_control:
    label: "{{ item.key_url }}"

# Not deb822_repository, which needs python3-debian on the host.
- name: Add the repositories, each trusted for its own key only
  ansible.builtin.template:
    src: repository.sources.j2
    dest: /etc/apt/sources.list.d/{{ item.name }}.sources
    mode: "0644"
  loop: "{{ __nvidia_gpu_plan.repositories }}"
  loop_control:
    label: "{{ item.url }}"

- name: Refresh apt's lists
  ansible.builtin.apt:
    update_cache: true
    update_cache_retries: 2
    lock_timeout: 600
  changed_when: false

- name: Install the NVIDIA packages
  kubemesh.cluster.long_step:
    ansible.builtin.apt:
      name: "{{ item }}"
      state: "{{ 'latest' if item | select('match', 'linux-image-') | length > 0 else 'present' }}"
      install_recommends: false
      allow_downgrade: true
      fail_on_autoremove: true
      lock_timeout: 600
  loop: "{{ __nvidia_gpu_plan.batches }}"
  loop_control:
    label: "{{ item | join(' ') }}"
