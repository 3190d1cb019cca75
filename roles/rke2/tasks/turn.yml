---
- name: Take one node through its change
  block:
    - name: Change the node
      ansible.builtin.include_tasks:
        file: "{{ 'restart.yml' if __rke2_wave.action == 'restart' else 'start.yml' }}"

    - name: The node is done
      ansible.builtin.set_fact:
        __rke2_outcome:
          done: true
  rescue:
    - name: Record the failure
      ansible.builtin.import_tasks: record_failure.yml
