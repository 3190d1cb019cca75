---
- name: Prepare the hosts
  ansible.builtin.import_tasks: change.yml

- name: Change the servers
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2_server
    tasks_from: apply

- name: Change the agents
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2_agent
    tasks_from: apply

- name: Set labels, and write the kubeconfig
  ansible.builtin.import_tasks: finish.yml
