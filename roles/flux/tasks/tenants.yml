---
- name: Work once, on the controller
  run_once: true
  become: false
  block:
    - name: Write the tenants into the working tree, and plan the management cluster
      kubemesh.cluster.flux_tenants:
      register: __flux_tenants
      no_log: true

    - name: Plan for the tenants
      kubemesh.cluster.show_plan:
        plan: "{{ __flux_tenants.shown }}"

    - name: Change the cluster
      ansible.builtin.include_tasks: apply.yml
      vars:
        __flux_work: "{{ __flux_tenants.work }}"
      when: __flux_tenants.work is not none and not ansible_check_mode

    - name: Ask Flux for the tenants' status
      kubemesh.cluster.flux_wait:
        tenants: true
      when: __flux_tenants.report
