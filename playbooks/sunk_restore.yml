---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Load a backup into Slurm
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', otherwise='localhost') }}"
  gather_facts: false
  tasks:
    - name: Reach the cluster
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: job_kubeconfig

    - name: Restore
      ansible.builtin.import_role:
        name: kubemesh.cluster.sunk
        tasks_from: restore
