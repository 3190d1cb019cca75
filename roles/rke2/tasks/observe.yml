---
- name: Observe each host
  kubemesh.cluster.rke2_observe:
    data_dir: "{{ __rke2_settings.settings.config['data-dir'] | default(omit) }}"
    gpu_host: "{{ inventory_hostname in __rke2_inventory.gpu_hosts }}"
    gpu_cluster: "{{ __rke2_inventory.gpu_hosts | length > 0 }}"
    needed_files: "{{ __rke2_settings.needed_files }}"
  register: __rke2_observation
  no_log: true
  when: __rke2_settings.settings is not none

# Unseen, they might hold a cluster that this run would duplicate, or the quorum that it would spend.
- name: Observe the servers outside this run
  kubemesh.cluster.rke2_observe:
    data_dir: "{{ __rke2_inventory.data_dir }}"
    gpu_cluster: "{{ __rke2_inventory.gpu_hosts | length > 0 }}"
  delegate_to: "{{ item }}"
  loop: "{{ __rke2_inventory.other_servers }}"
  register: __rke2_other_servers
  run_once: true
  no_log: true
