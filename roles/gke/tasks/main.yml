---
- name: Work once, on the controller
  run_once: true
  become: false
  delegate_to: localhost
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Validate
      ansible.builtin.import_tasks: validate.yml

    - name: Converge the project
      ansible.builtin.import_tasks: project.yml
      vars:
        __gke_teardown: false

    # Machine types and quotas cannot be read before that.
    - name: Plan again, now that the project's APIs are enabled
      ansible.builtin.include_tasks: project.yml
      vars:
        __gke_teardown: false
      when: __gke_plan.again and not ansible_check_mode

    # Filestore is opened to the nodes' addresses, which GKE chooses.
    - name: Plan again, now that the cluster exists
      ansible.builtin.include_tasks: project.yml
      vars:
        __gke_teardown: false
      when: __gke_plan.again and not ansible_check_mode

    - name: Set up what runs in the cluster
      ansible.builtin.include_tasks: cluster.yml
      when: not ansible_check_mode or __gke_plan.steps | length == 0
