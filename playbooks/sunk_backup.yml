---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Back Slurm up
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', otherwise='localhost') }}"
  gather_facts: false
  tasks:
    - name: Reach the cluster
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: job_kubeconfig

    - name: Back up
      ansible.builtin.import_role:
        name: kubemesh.cluster.sunk
        tasks_from: backup
