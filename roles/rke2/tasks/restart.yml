---
# A step that uses the API goes to the first server, and to the next only if that one is lost.
- name: Run your tasks before the restart
  ansible.builtin.include_tasks: "{{ __rke2_values.rke2_before_restart_tasks }}"
  when: __rke2_values.rke2_before_restart_tasks is not none

- name: Mark the host as being patched
  kubemesh.cluster.rke2_patch:
    step: begin
  when: __rke2_host.patch is not none

- name: Drain the node in Slurm, and wait for its jobs
  kubemesh.cluster.slurm_drain:
    name: "{{ __rke2_host.node_name }}"
    state: drained
    reason: RKE2 is restarting
    kill_jobs: "{{ __rke2_host.slurm.kill_jobs }}"
    data_dir: "{{ item.data_dir }}"
    timeout: "{{ __rke2_host.slurm.timeout }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_host.api_servers }}"
  loop_control:
    label: "{{ item.host }}"
    extended: true
    break_when: __rke2_slurm_drain.lost is not defined
  register: __rke2_slurm_drain
  when: __rke2_host.slurm is not none

- name: Drain the node
  kubemesh.cluster.rke2_node:
    name: "{{ __rke2_host.node_name }}"
    state: drained
    data_dir: "{{ item.data_dir }}"
    timeout: "{{ __rke2_timeout }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_host.api_servers }}"
  loop_control:
    label: "{{ item.host }}"
    extended: true
    break_when: __rke2_asked.lost is not defined
  register: __rke2_asked
  when: __rke2_host.drain

# A Job that installs the network plugin talks to this server's own API. A drain has waited for it already.
- name: Wait for the Helm Jobs on the server
  kubemesh.cluster.rke2_node:
    name: "{{ __rke2_host.node_name }}"
    state: idle
    data_dir: "{{ item.data_dir }}"
    timeout: "{{ __rke2_timeout }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_host.api_servers }}"
  loop_control:
    label: "{{ item.host }}"
    extended: true
    break_when: __rke2_asked.lost is not defined
  register: __rke2_asked
  when: __rke2_host.role == 'server' and not __rke2_host.drain

- name: Install the updates
  kubemesh.cluster.rke2_patch:
    step: install
    packages: "{{ __rke2_host.patch.packages }}"
    driver: "{{ __rke2_host.patch.driver }}"
    environment: "{{ __rke2_environment | to_json }}"
    timeout: "{{ __rke2_host.patch.timeout }}"
  when: __rke2_host.patch is not none and (__rke2_host.patch.packages or __rke2_host.patch.driver)

- name: Run your tasks for the drained node
  ansible.builtin.include_tasks: "{{ __rke2_values.rke2_while_drained_tasks }}"
  when: __rke2_values.rke2_while_drained_tasks is not none

- name: Install and configure
  ansible.builtin.import_tasks: install.yml

- name: Run the add-ons' tasks for the drained node
  ansible.builtin.include_role:
    name: kubemesh.cluster.{{ __rke2_addon.role }}
    tasks_from: "{{ __rke2_addon.tasks }}"
  loop: "{{ __rke2_host.while_drained }}"
  loop_control:
    loop_var: __rke2_addon
    label: "{{ __rke2_addon.role }}"

- name: Reboot after the updates
  ansible.builtin.include_tasks: patch_reboot.yml
  when: __rke2_host.patch is not none

- name: Restart, or go back to what worked
  block:
    - name: Restart and wait for the node
      ansible.builtin.import_tasks: come_back.yml
  rescue:
    - name: Put the previous configuration back
      ansible.builtin.include_tasks: roll_back.yml

- name: Run your tasks after the restart
  ansible.builtin.include_tasks: "{{ __rke2_values.rke2_after_restart_tasks }}"
  when: __rke2_values.rke2_after_restart_tasks is not none

- name: Resume the node in Slurm
  kubemesh.cluster.slurm_drain:
    name: "{{ __rke2_host.node_name }}"
    state: resumed
    data_dir: "{{ item.data_dir }}"
    timeout: "{{ __rke2_timeout }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __rke2_host.api_servers }}"
  loop_control:
    label: "{{ item.host }}"
    extended: true
    break_when: __rke2_asked.lost is not defined
  register: __rke2_asked
  when: __rke2_host.slurm is not none

- name: Mark the patch as finished
  kubemesh.cluster.rke2_patch:
    step: end
  when: __rke2_host.patch is not none
