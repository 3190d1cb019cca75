---
- name: Observe
  ansible.builtin.import_tasks: observe.yml
  vars:
    __gke_parts: "{{ 'teardown' if __gke_teardown else 'plan' }}"

- name: Work out the plan
  kubemesh.cluster.gke_plan:
    settings: "{{ __gke.settings }}"
    seen: "{{ __gke_observed.seen }}"
    teardown: "{{ __gke_teardown }}"
  register: __gke_plan

- name: Plan
  kubemesh.cluster.show_plan:
    plan: "{{ __gke_plan.shown }}"

- name: Delete the load balancers before their cluster
  when: __gke_plan.deletes_cluster and __gke.kubeconfig | length > 0 and not ansible_check_mode
  block:
    - name: Get the cluster's kubeconfig
      kubemesh.cluster.gke_kubeconfig:
        target: "{{ __gke.target }}"
        path: "{{ __gke.kubeconfig }}"
      failed_when: false

    - name: Delete its LoadBalancer Services
      kubemesh.cluster.gke_balancers:
        settings: "{{ __gke.settings }}"
        seen: "{{ __gke_observed.seen }}"

- name: Make the planned changes in Google Cloud
  kubemesh.cluster.gke_step:
    target: "{{ __gke.target }}"
    step: "{{ __gke_plan.steps[__gke_index] }}"
  loop: "{{ [] if ansible_check_mode else __gke_plan.steps | map(attribute='what') }}"
  loop_control:
    loop_var: __gke_step
    index_var: __gke_index
    # A loop would otherwise go on past a failure.
    break_when: __gke_taken is failed
  register: __gke_taken
