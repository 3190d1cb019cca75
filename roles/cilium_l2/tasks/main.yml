---
- name: Make a plan for this role alone, and run it
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2
  vars:
    __rke2_parts: [cilium_l2]
  when: __rke2_step is not defined

- name: Set the pools, and leave the result for the summary
  become: true
  when: __rke2_step is defined
  vars:
    __cilium_l2_plan: "{{ __rke2_plan.addons.cilium_l2 }}"
  block:
    - name: Set the address pools
      ansible.builtin.include_tasks: apply.yml
      when: __cilium_l2_plan.to_check is none

    - name: Connect to the ingress address
      kubemesh.cluster.cilium_l2_probe:
        share: "{{ __cilium_l2_plan }}"
        applied: "{{ __cilium_l2_status }}"
        agents: "{{ __rke2_verified.cilium.nodes | default({}) }}"
        nodes: "{{ __rke2_verified.nodes | default({}) }}"
        host: "{{ __cilium_l2_prober }}"
        timeout: "{{ __rke2_timeout }}"
      vars:
        __cilium_l2_status: "{{ __cilium_l2_applied if __cilium_l2_plan.to_check is none
          else __rke2_verified.l2 | default({'msg': 'the pools were not checked, since the nodes could not be'}) }}"
        __cilium_l2_others: "{{ __rke2_plan.nodes | dict2items | selectattr('value.name', 'in', __rke2_progress.nodes)
          | rejectattr('value.name', 'eq', __cilium_l2_status.announcer | default('')) | map(attribute='key') }}"
        __cilium_l2_prober: "{{ __cilium_l2_others | first | default('')
          if __cilium_l2_plan.probe_host in ['auto', 'none', 'localhost'] else __cilium_l2_plan.probe_host }}"
        ansible_become: false
      delegate_to: "{{ __cilium_l2_prober or inventory_hostname }}"
      register: __cilium_l2_result
      run_once: true
      failed_when: false
  rescue:
    - name: Note the failure for the summary
      ansible.builtin.set_fact:
        __cilium_l2_result:
          problems: ['the task "{{ ansible_failed_task.name }}" failed, with the error above']
      run_once: true
