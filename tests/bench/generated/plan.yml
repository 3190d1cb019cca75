---
- name: Validate and plan, as site.yml does
  hosts: all
  gather_facts: false
  tasks:
    - name: Validate
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: validate
    - name: Observe
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: observe
    - name: Plan
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: plan
