---
- name: Observe what the steps made
  ansible.builtin.include_tasks: observe.yml
  vars:
    __gke_parts: result
  when: __gke_plan.steps | length > 0

- name: The cluster has a kubeconfig of its own
  kubemesh.cluster.gke_kubeconfig:
    target: "{{ __gke.target }}"
    path: "{{ __gke.kubeconfig }}"
  register: __gke_kubeconfig

# Check mode has no way in without that file.
- name: Use the cluster
  when: not (ansible_check_mode and __gke_kubeconfig is changed)
  block:
    - name: The nodes, their GPUs, konnectivity and DNS are ready
      kubemesh.cluster.gke_nodes:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"
      register: __gke_nodes

    - name: Slurm runs, with GKE's settings
      ansible.builtin.include_role:
        name: kubemesh.cluster.sunk
      vars:
        __sunk_platform: "{{ __gke_nodes.platform }}"

    - name: Cloud Monitoring scrapes Slurm and the GPUs
      kubemesh.cluster.gke_monitoring:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"

    - name: The cluster
      kubemesh.cluster.gke_report:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"
