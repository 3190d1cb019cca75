---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

# There is one plan for the whole cluster. It reads --tags and --skip-tags itself, since every role needs it.
- name: Plan, and change the nodes
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Validate, observe and plan
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: begin
        public: true
      vars:
        __rke2_parts: by tags

    # Even a skipped task costs a process for each host.
    - name: Go on to the checks if the nodes need no change
      ansible.builtin.meta: end_play
      when: not __rke2_plan.has_work

    - name: Check that the changes can be made
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: preflight

    - name: Change nothing in check mode
      ansible.builtin.meta: end_play
      when: ansible_check_mode

    - name: Prepare the hosts
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: change

    - name: Change the servers
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_server
        tasks_from: apply

    - name: Change the agents
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_agent
        tasks_from: apply

    - name: Set labels, and write the kubeconfig
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: finish

# `__rke2_step` tells a role that the plan is made, and `__rke2_sums_up` that its result goes into the summary.
- name: Check the nodes, and set up what runs on them
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tags: [always]
  vars:
    __rke2_parts: by tags
    __rke2_step: true
    __rke2_sums_up:
      Slurm: "{{ __rke2_inventory.slurm }}"
      Flux: "{{ __rke2_inventory.flux }}"
  tasks:
    - name: Check the nodes
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: verify
        public: true

    - name: Set the load balancer addresses
      ansible.builtin.include_role:
        name: kubemesh.cluster.cilium_l2
      when: inventory_hostname in __rke2_plan.addons.cilium_l2.hosts | default([]) and __rke2_came_up

    - name: Check the GPUs
      ansible.builtin.include_role:
        name: kubemesh.cluster.nvidia_gpu
      when: inventory_hostname in __rke2_plan.addons.nvidia_gpu.hosts | default([]) and __rke2_came_up

    - name: Run any other add-on
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: addons
      vars:
        __rke2_addons_done: [cilium_l2, nvidia_gpu]

    - name: Set up Slurm and Flux, and sum up even if they fail
      block:
        - name: Set up Slurm
          ansible.builtin.include_role:
            name: kubemesh.cluster.sunk
          when: __rke2_inventory.slurm and __rke2_goes_on
          tags: [sunk]

        # Last, since what the repository holds may need all that came before.
        - name: Set up Flux
          ansible.builtin.include_role:
            name: kubemesh.cluster.flux
          run_once: true
          when: __rke2_inventory.flux and __rke2_goes_on
          tags: [flux]
      always:
        - name: Sum up
          ansible.builtin.import_role:
            name: kubemesh.cluster.rke2
            tasks_from: report
