---
- name: Validate the inventory
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: validate

- name: Observe the hosts
  ansible.builtin.import_role:
    name: kubemesh.cluster.rke2
    tasks_from: observe
  vars:
    __rke2_hosts_may_be_off: true
  become: true

- name: Choose what to look at
  kubemesh.cluster.rke2_diagnosis:
    step: ask
  register: __rke2_asking
  run_once: true

- name: Gather logs and symptoms
  become: true
  no_log: true
  ignore_unreachable: true
  block:
    - name: Read each host's logs and symptoms
      kubemesh.cluster.rke2_diagnose:
        role: "{{ __rke2_asking.questions[inventory_hostname].role }}"
        data_dir: "{{ __rke2_asking.questions[inventory_hostname].data_dir }}"
        source: "{{ __rke2_asking.questions[inventory_hostname].source }}"
        targets: "{{ __rke2_asking.questions[inventory_hostname].targets }}"
        cluster: "{{ __rke2_asking.questions[inventory_hostname].cluster }}"
        cilium: "{{ __rke2_asking.questions[inventory_hostname].cilium }}"
      register: __rke2_evidence
      failed_when: false
      when: inventory_hostname in __rke2_asking.questions

    - name: Read the logs of the servers outside this run
      kubemesh.cluster.rke2_diagnose:
        role: server
        data_dir: "{{ item.value.data_dir }}"
        cluster: "{{ item.value.cluster }}"
        cilium: "{{ item.value.cilium }}"
      delegate_to: "{{ item.key }}"
      loop: "{{ __rke2_asking.questions | dict2items | selectattr('key', 'in', __rke2_inventory.other_servers) }}"
      register: __rke2_outside
      run_once: true
      failed_when: false

- name: Name the causes, and write the support bundle
  kubemesh.cluster.rke2_diagnosis:
    step: judge
  register: __rke2_diagnosis
  run_once: true

- name: Publish the result
  ansible.builtin.set_stats:
    data:
      kubemesh_diagnose: "{{ __rke2_diagnosis.stats }}"
    aggregate: false
  run_once: true

- name: Summary
  ansible.builtin.debug:
    msg: "{{ __rke2_diagnosis.lines }}"
  run_once: true
