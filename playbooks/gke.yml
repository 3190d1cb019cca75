---
- name: Slurm on GKE
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the cluster, and put Slurm on it
      ansible.builtin.import_role:
        name: kubemesh.cluster.gke
      tags: [gke]
