---
- name: Note the failure for the summary
  ansible.builtin.set_fact:
    __rke2_failed_first: "{{ ansible_failed_task.name }}"

# It does nothing when the binary has changed, since the new one may have migrated the data.
- name: Put the previous configuration back
  kubemesh.cluster.rke2_files:
    role: "{{ __rke2_host.role }}"
    state: previous
  register: __rke2_previous
  when: __rke2_host.may_roll_back or __rke2_files is changed

- name: Run it
  when: __rke2_previous.paths | default([]) | length > 0
  block:
    - name: Restart and wait for the node
      ansible.builtin.import_tasks: come_back.yml
  rescue:
    - name: Report that the node stays down
      kubemesh.cluster.show_failure:
        msg: Its previous configuration is back, and did not bring it up either.

- name: Report that the change failed
  kubemesh.cluster.show_failure:
    msg: "{{ __rke2_rolled_back if __rke2_previous is changed else __rke2_not_rolled_back }}"
  vars:
    __rke2_rolled_back: Its previous configuration is back, and the node is up with it.
    __rke2_not_rolled_back: Nothing was rolled back, as no earlier configuration is known to work with this binary.
