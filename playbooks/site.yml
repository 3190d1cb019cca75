---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

# There is one plan for the whole cluster. `__rke2_step` tells a role that it is made, and to do its own part of it.
- name: RKE2 cluster
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  # The plan reads --tags and --skip-tags itself, since every role needs the observation and the plan.
  tags: [always]
  tasks:
    - name: Validate, observe, plan, and prepare the hosts
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: begin
        public: true
      vars:
        __rke2_parts: by tags

    - name: Servers
      ansible.builtin.include_role:
        name: kubemesh.cluster.rke2_server
      vars:
        __rke2_step: true
      when: __rke2_changing

    - name: Agents
      ansible.builtin.include_role:
        name: kubemesh.cluster.rke2_agent
      vars:
        __rke2_step: true
      when: __rke2_changing

    - name: Labels, the kubeconfig, and the nodes' health
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: settle

    - name: Load balancer addresses
      ansible.builtin.include_role:
        name: kubemesh.cluster.cilium_l2
      vars:
        __rke2_step: true
      when: __rke2_came_up and inventory_hostname in __rke2_plan.addons.cilium_l2.hosts | default([])

    - name: GPUs
      ansible.builtin.include_role:
        name: kubemesh.cluster.nvidia_gpu
      vars:
        __rke2_step: true
      when: __rke2_came_up and inventory_hostname in __rke2_plan.addons.nvidia_gpu.hosts | default([])

    - name: Any other add-on, and the closing table
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: end
      vars:
        __rke2_addons_done: [cilium_l2, nvidia_gpu]

- name: Slurm
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', part='sunk') }}"
  gather_facts: false
  tags: [sunk]
  tasks:
    - name: Converge
      ansible.builtin.include_role:
        name: kubemesh.cluster.sunk
      when: not __rke2_progress.stopped | default('')

# Last, since what the repository holds may need all that came before.
- name: Flux
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', part='flux') }}"
  gather_facts: false
  tags: [flux]
  tasks:
    - name: Install and connect
      ansible.builtin.include_role:
        name: kubemesh.cluster.flux
      run_once: true
      when: not __rke2_progress.stopped | default('')

- name: Drift
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') if ansible_check_mode else '!all' }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Check whether anything would change
      kubemesh.cluster.drift_report:
      register: __drift
      run_once: true

    # A task of its own, since Ansible publishes nothing from one that fails.
    - name: Fail on drift
      ansible.builtin.fail:
        msg: "{{ __drift.failure }}"
      run_once: true
      when: __drift.failure | length > 0
