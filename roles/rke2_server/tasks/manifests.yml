---
# Apart from the next task, which would close it to the users of RKE2's kubectl.
- name: Create RKE2's data folder
  ansible.builtin.file:
    path: "{{ __rke2_server_manifests.data_dir }}"
    state: directory
    mode: "0755"
  when: __rke2_server_manifests.first

# Installing RKE2 does not create this folder; its first start does. By then Cilium's values must be in it,
# or Cilium comes up unable to reach the API without kube-proxy.
- name: Create the manifests folder
  ansible.builtin.file:
    path: "{{ __rke2_server_manifests.data_dir }}/server/manifests"
    state: directory
    mode: "0700"

- name: Write the manifests
  ansible.builtin.copy:
    content: "{{ __rke2_planned.manifests[item] }}"
    dest: "{{ __rke2_server_manifests.data_dir }}/server/manifests/{{ item }}"
    mode: "0600"
  loop: "{{ __rke2_server_manifests.write }}"
  diff: false # chart values and users' manifests can hold secrets

- name: Delete the manifests that are no longer wanted
  ansible.builtin.file:
    path: "{{ __rke2_server_manifests.data_dir }}/server/manifests/{{ item }}"
    state: absent
  loop: "{{ __rke2_server_manifests.remove }}"
