---
- name: Validate, observe, plan, and prepare the hosts
  ansible.builtin.import_tasks: begin.yml

- name: Servers
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2_server
  vars:
    __rke2_step: true
  when: __rke2_changing

- name: Agents
  ansible.builtin.include_role:
    name: kubemesh.cluster.rke2_agent
  vars:
    __rke2_step: true
  when: __rke2_changing

- name: Labels, the kubeconfig, and the nodes' health
  ansible.builtin.import_tasks: settle.yml

- name: The add-ons, and the closing table
  ansible.builtin.import_tasks: end.yml
