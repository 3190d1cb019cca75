---
- name: Check Slurm's settings before the nodes change
  ansible.builtin.include_role:
    name: kubemesh.cluster.sunk
    tasks_from: validate
  run_once: true
  when: __rke2_plan.first_slurm and __rke2_inventory.slurm

- name: Check that new nodes can reach the servers
  kubemesh.cluster.rke2_reach:
    source: "{{ __rke2_host.node_ip[0] }}"
    targets: "{{ __rke2_host.probes }}"
  become: true
  any_errors_fatal: true
  when: __rke2_host.probes | default([]) | length > 0

- name: List the hosts that would change
  ansible.builtin.debug:
    msg: "{{ __rke2_planned.changes[inventory_hostname] }}"
  changed_when: true
  when: ansible_check_mode and inventory_hostname in __rke2_planned.changes
