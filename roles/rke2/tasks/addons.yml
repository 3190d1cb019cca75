---
- name: Run the add-ons
  ansible.builtin.include_role:
    name: kubemesh.cluster.{{ __rke2_addon }}
  vars:
    __rke2_step: true
  loop: "{{ __rke2_plan.addon_roles | reject('in', __rke2_addons_done | default([])) }}"
  loop_control:
    loop_var: __rke2_addon
  when: __rke2_came_up and inventory_hostname in __rke2_plan.addons[__rke2_addon].hosts

# Last, since a chart's pods may need a load balancer address or a GPU.
- name: Install and check your charts
  kubemesh.cluster.rke2_helm_charts:
    charts: "{{ __rke2_inventory.kinds[__rke2_chooser.kind]['values'].rke2_charts | to_json }}"
    policy: "{{ __rke2_plan.addons.charts.policy }}"
    apply: "{{ __rke2_plan.addons.charts.changes | length > 0 }}"
    placed: "{{ __rke2_plan.addons.charts.placed }}"
    copies: "{{ __rke2_copies.results | map(attribute='checksums', default=[]) | flatten }}"
    data_dir: "{{ __rke2_progress.api.data_dir }}"
    timeout: "{{ __rke2_progress.timeout }}"
  vars:
    __rke2_chooser: "{{ __rke2_inventory.hosts[__rke2_plan.addons.charts.hosts[0]] }}"
  become: true
  delegate_to: "{{ __rke2_progress.api.host | default(inventory_hostname) }}"
  register: __rke2_helm_charts
  run_once: true
  failed_when: false
  when: __rke2_came_up and 'charts' in __rke2_plan.addons and __rke2_progress.api is not none
