---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

# Outside a job, the hosts only lend their variables. Without an inventory, the controller stands in.
- name: Flux
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  tags: [flux]
  tasks:
    - name: Reach the cluster
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: job_kubeconfig

    - name: Install and connect
      ansible.builtin.import_role:
        name: kubemesh.cluster.flux
