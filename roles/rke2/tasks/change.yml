---
- name: Start with a clean record
  ansible.builtin.set_fact:
    __rke2_outcome: {}
    __rke2_progress: {}
  run_once: true

- name: The servers can pull kube-vip's new image
  kubemesh.cluster.rke2_api_vip_image:
    address: "{{ __rke2_plan.api_vip_image.address }}"
    image: "{{ __rke2_plan.api_vip_image.image }}"
    nodes: "{{ __rke2_plan.api_vip_image.nodes }}"
    data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
    timeout: "{{ __rke2_timeout }}"
  delegate_to: "{{ __rke2_plan.servers[0].host }}"
  run_once: true
  when: __rke2_plan.api_vip_image | length > 0

- name: No other run is changing the cluster
  kubemesh.cluster.rke2_lease:
    identity: "{{ __rke2_plan.lease.identity }}"
    replaces: "{{ __rke2_plan.lease.replaces }}"
    seconds: "{{ __rke2_plan.lease.seconds }}"
    data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
  delegate_to: "{{ __rke2_plan.servers[0].host }}"
  run_once: true
  when: __rke2_plan.lease.at_start | default(false)

# A failure is recorded, here and below, so that the other hosts go on and the table still prints.
- name: Get every host ready before any service is touched
  block:
    # First, since it may reboot a new host.
    - name: Prepare the GPUs
      ansible.builtin.include_role:
        name: kubemesh.cluster.nvidia_gpu
        tasks_from: prepare
        apply:
          environment: "{{ __rke2_host.proxy }}"
      when: __rke2_plan.gpu.work[inventory_hostname].tasks | default([]) | length > 0

    - name: Prepare the host
      ansible.builtin.include_tasks: prepare.yml
      when: __rke2_host.preparation | default([]) | length > 0

    - name: Place the manifests
      ansible.builtin.include_role:
        name: kubemesh.cluster.rke2_server
        tasks_from: manifests
      when: inventory_hostname in __rke2_plan.manifests
  rescue:
    - name: Record the failure
      ansible.builtin.import_tasks: record_failure.yml

# Every host includes every wave. With a condition here, Ansible would order the waves by who answered first.
- name: Start and restart the services in the planned order
  ansible.builtin.include_tasks: wave.yml
  loop: "{{ __rke2_plan.waves }}"
  loop_control:
    loop_var: __rke2_wave
    label: "{{ __rke2_wave.action }} {{ __rke2_wave.hosts[:6] | join(', ') }}"

- name: Finish through the API
  ansible.builtin.import_tasks: finish.yml
