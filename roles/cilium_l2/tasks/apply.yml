---
# Each server of this run gets the file, and one of them applies it.
- name: Set the pools
  vars:
    __cilium_l2_server: "{{ __rke2_plan.servers | selectattr('host', 'eq', inventory_hostname) | first }}"
    __cilium_l2_versions: "{{ __cilium_l2_api.versions | default(__cilium_l2_plan.versions) }}"
    __cilium_l2_staged: "{{ __cilium_l2_plan['values'] | kubemesh.cluster.l2_staged(__cilium_l2_versions) }}"
    __cilium_l2_path: /etc/rancher/rke2/cilium-l2.yaml
  block:
    # The chart holds no CRDs: Cilium's operator registers them some time after it starts.
    - name: Wait for Cilium's CRDs
      kubemesh.cluster.cilium_l2_api:
        data_dir: "{{ __cilium_l2_server.data_dir }}"
        timeout: "{{ __rke2_timeout }}"
      register: __cilium_l2_api
      when: __cilium_l2_plan.changes | length > 0 or __cilium_l2_plan.versions | length == 0

    # kubectl runs on the server and reads the file there. It stays out of the manifests folder, which RKE2 applies.
    - name: Write the address pools and the L2 policy to a file on the server
      ansible.builtin.copy:
        content: "{{ __cilium_l2_staged.text }}"
        dest: "{{ __cilium_l2_path }}"
        mode: "0600"
      when: __cilium_l2_plan.changes | length > 0 and __cilium_l2_staged.objects | length > 0

    - name: Apply the pools, and check that the ingress address is announced
      kubemesh.cluster.cilium_l2_objects:
        path: "{{ __cilium_l2_path }}"
        objects: "{{ __cilium_l2_staged.objects }}"
        versions: "{{ __cilium_l2_versions }}"
        vip: "{{ __cilium_l2_plan['values'].cilium_l2_ingress_vip | default(omit, true) }}"
        apply: "{{ __cilium_l2_plan.changes | length > 0 }}"
        data_dir: "{{ __cilium_l2_server.data_dir }}"
        timeout: "{{ __rke2_timeout }}"
      register: __cilium_l2_applied
      run_once: true
      failed_when: false

    - name: Remove the file, since there are no pools
      ansible.builtin.file:
        path: "{{ __cilium_l2_path }}"
        state: absent
      when: __cilium_l2_plan.changes | length > 0 and __cilium_l2_staged.objects | length == 0
