---
- name: Work once, on the controller
  run_once: true
  become: false
  block:
    - name: Observe the cluster, and plan
      kubemesh.cluster.flux_install:
      register: __flux_installed
      no_log: true

    - name: Plan for Flux
      kubemesh.cluster.show_plan:
        plan: "{{ __flux_installed.shown }}"

    - name: Change the cluster
      ansible.builtin.include_tasks: apply.yml
      vars:
        __flux_work: "{{ __flux_installed.work }}"
      when: __flux_installed.work is not none and not ansible_check_mode

    # Not kubernetes.core's wait, which would sit out flux_timeout on a wrong password or image, and not name it.
    - name: Wait until Flux has applied the repository
      kubemesh.cluster.flux_wait:
        quiet: "{{ __rke2_sums_up is defined }}"
      register: __flux_report
      when: __flux_installed.wait
