---
- name: Create the folder for image archives
  ansible.builtin.file:
    path: "{{ __rke2_host.data_dir }}/agent/images"
    state: directory
    mode: "0755"

# No .cache.json beside them: with it, RKE2 would never bring back an image that the kubelet has pruned.
- name: Copy the image archives to the host
  kubemesh.cluster.long_step:
    ansible.builtin.copy:
      src: "{{ item.value }}"
      dest: "{{ __rke2_host.data_dir }}/agent/images/{{ item.key }}"
      mode: "0644"
      decrypt: false
  loop: "{{ __rke2_host.images['copy'] | dict2items }}"
  loop_control:
    label: "{{ item.value | basename }}"
  diff: false
