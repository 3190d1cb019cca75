---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Take Slurm off the cluster
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', otherwise='localhost') }}"
  gather_facts: false
  tasks:
    - name: Reach the cluster
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: job_kubeconfig

    - name: Remove
      ansible.builtin.import_role:
        name: kubemesh.cluster.sunk
        tasks_from: remove
