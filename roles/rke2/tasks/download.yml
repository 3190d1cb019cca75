---
- name: Validate the inventory
  ansible.builtin.import_tasks: validate.yml

- name: Ask the hosts whose architecture is not given
  kubemesh.cluster.rke2_observe:
  vars:
    __rke2_hosts_may_be_off: true
  register: __rke2_observation
  become: true
  no_log: true
  when: inventory_hostname in __rke2_inventory.hosts and __rke2_values.rke2_architectures | length == 0

- name: Fetch on the controller
  run_once: true
  block:
    - name: Fetch Flux
      ansible.builtin.include_role:
        name: kubemesh.cluster.flux
        tasks_from: download
      when: flux_git_url | default('', true) | string | trim | length > 0

    - name: Fetch Slurm's charts
      kubemesh.cluster.sunk_download:
        gpus: "{{ __rke2_inventory.gpu_hosts | intersect(__rke2_inventory.slurm_hosts) | length > 0 }}"
      register: __sunk_download
      when: __rke2_inventory.slurm_hosts | length > 0

    - name: List the files that this inventory needs
      kubemesh.cluster.rke2_artifacts:
        images: "{{ __flux_download.images | default([]) + __sunk_download.images | default([]) }}"
      register: __rke2_artifacts

    - name: Download each file, and check its checksum
      kubemesh.cluster.rke2_artifacts:
        file: "{{ item }}"
      loop: "{{ __rke2_artifacts.files }}"
      loop_control:
        label: "{{ item.path | basename }}"

    - name: Publish the result
      ansible.builtin.set_stats:
        data:
          kubemesh_download: "{{ __rke2_artifacts.stats }}"
        aggregate: false

    - name: Summary
      ansible.builtin.debug:
        msg: "{{ __rke2_artifacts.lines }}"
