---
- name: Delete the GKE cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Delete it, and list the disks that remain
      ansible.builtin.import_role:
        name: kubemesh.cluster.gke
        tasks_from: teardown
