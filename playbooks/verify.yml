---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Verify the cluster, changing nothing
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tasks:
    - name: Verify
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
      vars:
        __rke2_parts: []

    - name: Verify Slurm
      ansible.builtin.include_role:
        name: kubemesh.cluster.sunk
        tasks_from: verify
      when: __rke2_planned.plan.has_slurm
