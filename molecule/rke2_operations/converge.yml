---
- name: Use the role in a play of the user's own
  hosts: rke2_servers
  gather_facts: false
  tasks:
    - name: List the snapshots
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2_operations
        tasks_from: snapshot
      vars:
        rke2_snapshot_action: list
