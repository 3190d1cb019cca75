---
- name: Work once, on the controller
  run_once: true
  become: false
  delegate_to: localhost
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __gke_teardown: true
  block:
    - name: Check the variables and the confirmation
      kubemesh.cluster.gke_settings:
        teardown: true
      register: __gke

    - name: Delete what we made in the project
      ansible.builtin.import_tasks: project.yml

    - name: Delete the cluster's kubeconfig
      ansible.builtin.file:
        path: "{{ __gke.kubeconfig }}"
        state: absent
      when: __gke.kubeconfig | length > 0

    - name: Observe again
      ansible.builtin.import_tasks: observe.yml
      vars:
        __gke_parts: remains

    - name: Summary
      kubemesh.cluster.gke_report:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"
        teardown: true
