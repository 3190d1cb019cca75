---
- name: Work as root
  become: true
  block:
    - name: Check that the servers can pull kube-vip's new image
      kubemesh.cluster.rke2_api_vip_image:
        address: "{{ __rke2_plan.addons.api_vip.new_image.address }}"
        image: "{{ __rke2_plan.addons.api_vip.new_image.image }}"
        nodes: "{{ __rke2_plan.addons.api_vip.new_image.nodes }}"
        data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
        timeout: "{{ __rke2_timeout }}"
      delegate_to: "{{ __rke2_plan.servers[0].host }}"
      run_once: true
      when: __rke2_plan.addons.api_vip.new_image | default(none) is not none

    - name: Lock the cluster against other runs
      kubemesh.cluster.rke2_lease:
        identity: "{{ __rke2_plan.lease.identity }}"
        replaces: "{{ __rke2_plan.lease.replaces }}"
        seconds: "{{ __rke2_plan.lease.seconds }}"
        data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
      delegate_to: "{{ __rke2_plan.servers[0].host }}"
      run_once: true
      when: __rke2_plan.lease.at_start | default(false)

    - name: Keep other runs out while there is no API
      ansible.builtin.import_tasks: lock.yml
      vars:
        __rke2_lock: "{{ __rke2_plan.lock }}"

    # A failure is recorded, here and in the waves, so that the other hosts go on and the summary still prints.
    - name: Get every host ready before any service is touched
      block:
        # First, since installing a GPU driver may reboot a new host.
        - name: Run the add-ons' tasks for the host
          ansible.builtin.include_role:
            name: kubemesh.cluster.{{ __rke2_addon.role }}
            tasks_from: "{{ __rke2_addon.tasks }}"
            apply:
              environment: "{{ __rke2_host.proxy }}"
          loop: "{{ __rke2_host.before_start | default([]) }}"
          loop_control:
            loop_var: __rke2_addon
            label: "{{ __rke2_addon.role }}"

        - name: Prepare the host
          ansible.builtin.include_tasks: prepare.yml
          when: __rke2_host.preparation | default([]) | length > 0
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: record_failure.yml
