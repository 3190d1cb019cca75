---
- name: Read the changed project
  ansible.builtin.include_tasks: observe.yml
  vars:
    __gke_parts: result
  when: __gke_plan.steps | length > 0

- name: Write the cluster's kubeconfig
  kubemesh.cluster.gke_kubeconfig:
    target: "{{ __gke.target }}"
    path: "{{ __gke.kubeconfig }}"
  register: __gke_kubeconfig

# Check mode has no way in without that file.
- name: Use the cluster
  when: not (ansible_check_mode and __gke_kubeconfig is changed)
  block:
    - name: Wait for the nodes, their GPUs, konnectivity and DNS
      kubemesh.cluster.gke_nodes:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"
      register: __gke_nodes

    - name: Set up Slurm with GKE's settings
      ansible.builtin.include_role:
        name: kubemesh.cluster.sunk
      vars:
        __sunk_platform: "{{ __gke_nodes.platform }}"

    - name: Have Cloud Monitoring scrape Slurm and the GPUs
      kubemesh.cluster.gke_monitoring:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"

    - name: Summary
      kubemesh.cluster.gke_report:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"
