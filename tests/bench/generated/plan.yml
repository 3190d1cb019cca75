---
- name: Validate and plan, as site.yml does
  hosts: all
  gather_facts: false
  tasks:
    - name: Validate
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: validate
        rolespec_validate: false
    - name: Observe
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: observe
        rolespec_validate: false
    - name: Plan
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        tasks_from: plan
        rolespec_validate: false
