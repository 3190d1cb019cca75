---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: Slurm
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', otherwise='localhost') }}"
  gather_facts: false
  tags: [sunk]
  tasks:
    - name: Reach the cluster
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: job_kubeconfig

    - name: Converge
      ansible.builtin.import_role:
        name: kubemesh.cluster.sunk
