---
- name: Read the inventory
  ansible.builtin.import_playbook: read_inventory.yml

- name: RKE2 cluster
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  gather_facts: false
  # The plan reads --tags and --skip-tags itself, since every role needs the observation and the plan.
  tags: [always]
  tasks:
    - name: Converge
      ansible.builtin.import_role:
        name: kubemesh.cluster.rke2
        rolespec_validate: false
      vars:
        __rke2_parts: by tags

- name: Slurm
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', part='sunk') }}"
  gather_facts: false
  tags: [sunk]
  tasks:
    - name: Converge
      ansible.builtin.include_role:
        name: kubemesh.cluster.sunk
        rolespec_validate: false
      when: not __rke2_progress.stopped | default('')

# Last, since what the repository holds may need all that came before.
- name: Flux
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts', part='flux') }}"
  gather_facts: false
  tags: [flux]
  tasks:
    - name: Install and connect
      ansible.builtin.include_role:
        name: kubemesh.cluster.flux
        rolespec_validate: false
      run_once: true
      when: not __rke2_progress.stopped | default('')
