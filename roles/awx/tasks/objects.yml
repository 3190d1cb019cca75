---
- name: Work once, on the controller
  run_once: true
  become: false
  delegate_to: localhost
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Register the execution environment
      awx.awx.execution_environment:
        name: "{{ __awx.awx_name }}"
        organization: "{{ __awx.awx_organization }}"
        image: "{{ __awx.awx_image }}"
      when: __awx.awx_image is not none

    - name: Set up the credential types
      awx.awx.credential_type:
        name: "{{ item.name }}"
        kind: cloud
        inputs: "{{ item.inputs }}"
        injectors: "{{ item.injectors }}"
      loop: "{{ __awx.credential_types }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Set up the project, and sync it
      awx.awx.project:
        name: "{{ __awx.awx_name }}"
        organization: "{{ __awx.awx_organization }}"
        scm_type: git
        scm_url: "{{ __awx.awx_project_url }}"
        scm_branch: "{{ __awx.awx_project_branch }}"
        credential: "{{ __awx.awx_project_credential or omit }}"
        default_environment: "{{ __awx.awx_name if __awx.awx_image else omit }}"
        scm_update_on_launch: true
        # Otherwise AWX would refuse a template for a playbook that came with a later commit.
        update_project: "{{ not ansible_check_mode }}"
        wait: true
      register: __awx_project

    # Check mode has made no project that a template could name.
    - name: Set up the job templates and their surveys
      awx.awx.job_template:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ __awx.awx_organization }}"
        project: "{{ __awx.awx_name }}"
        playbook: "{{ item.playbook }}"
        inventory: "{{ __awx.awx_inventory }}"
        credentials: "{{ __awx.awx_credentials or omit }}"
        job_type: "{{ item.job_type }}"
        diff_mode: "{{ item.job_type == 'check' }}"
        skip_tags: ""
        extra_vars: "{{ item.extra_vars }}"
        ask_limit_on_launch: true
        survey_enabled: "{{ item.survey | length > 0 }}"
        survey_spec: "{{ item.survey or omit }}"
      loop: "{{ __awx.templates }}"
      loop_control:
        label: "{{ item.name }}"
      when: not (ansible_check_mode and __awx_project is changed)
