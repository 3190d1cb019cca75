---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Verify the cluster, changing nothing
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  vars:
    __rke2_parts: []
    __rke2_sums_up:
      Slurm: "{{ __rke2_planned.plan.has_slurm }}"
  tasks:
    - name: Validate, observe, and choose the checks
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: begin

    - name: Check the nodes
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: verify

    - name: Check the add-ons
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: addons

    - name: Check Slurm, and sum up even if it fails
      block:
        - name: Check Slurm
          ansible.builtin.include_role:
            name: kubemesh.cluster.sunk
            tasks_from: verify
          run_once: true
          when: __rke2_planned.plan.has_slurm
      always:
        - name: Sum up
          ansible.builtin.import_role:
            name: kubemesh.cluster.rke2
            tasks_from: report
