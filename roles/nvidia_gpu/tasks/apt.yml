---
- name: Ensure apt's folder for keys
  ansible.builtin.file:
    path: /etc/apt/keyrings
    state: directory
    mode: "0755"

- name: Fetch the keys that sign NVIDIA's repositories
  ansible.builtin.get_url:
    url: "{{ item.key_url }}"
    dest: "{{ item.key_file }}"
    force: true
    mode: "0644"
  vars:
    ansible_remote_tmp: /tmp # or the module warns that it had to create one in root's home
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
  ansible.builtin.apt:
    name: "{{ item }}"
    install_recommends: false
    allow_downgrade: true
    lock_timeout: 600
  loop: "{{ __nvidia_gpu_plan.batches }}"
  loop_control:
    label: "{{ item | join(' ') }}"
