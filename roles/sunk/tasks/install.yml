---
- name: Install or change Slurm
  module_defaults:
    kubernetes.core.k8s: "{{ __sunk_apply }}"
  block:
    - name: Wait for the jobs that the change would kill
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.drain }}"
      when: "'drain' in __sunk_stages"

    # First, so that an interrupted run has made nothing that looks foreign.
    - name: Record in the cluster what this run installs
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.record }}"
      when: "'record' in __sunk_stages"

    - name: Create the namespaces, with their Pod Security levels
      kubernetes.core.k8s:
        definition: "{{ __sunk_namespaces }}"
      when: "'namespaces' in __sunk_stages"

    - name: Label the compute nodes with their groups
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.nodes }}"
      when: "'nodes' in __sunk_stages"

    - name: Install local-path-provisioner and cert-manager
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.dependencies }}"
      when: "'dependencies' in __sunk_stages"

    # Before the first job, whose prolog evicts every other pod from its node.
    - name: Let Slurm's dependencies tolerate the lock taint
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.lock }}"
      register: __sunk_lock
      when: "'lock' in __sunk_stages"

    - name: Install MOCO, the MySQL operator
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.moco }}"
      when: "'moco' in __sunk_stages"

    - name: Free the volumes whose claims were deleted
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.volumes }}"
      when: "'volumes' in __sunk_stages"

    - name: Set the passwords and the directory's users
      when: "'services' in __sunk_stages and __sunk_secrets | length > 0"
      block:
        - name: Apply the Secrets of the database and the user directory
          kubernetes.core.k8s:
            definition: "{{ __sunk_secrets }}"
          register: __sunk_applied
          failed_when: false
          no_log: true

        - name: Stop, since the Secrets could not be applied
          kubemesh.cluster.show_failure:
            msg: "{{ __sunk_applied | kubemesh.cluster.failure_text }}"
          when: __sunk_applied.result is not defined

    - name: Apply the database, the controller's volume, the server for /home and the user directory
      kubernetes.core.k8s:
        definition: "{{ __sunk_services }}"
      register: __sunk_applied
      until: __sunk_applied.msg | default('') is not search(__sunk_starting)
      retries: 45
      delay: 2
      when: "'services' in __sunk_stages and __sunk_services | length > 0"

    - name: Wait for the database, the server for /home and the directory
      when: "'services_ready' in __sunk_stages"
      block:
        - name: Wait for the database, the server for /home and the user directory
          kubernetes.core.k8s_info:
            kubeconfig: "{{ __sunk_cluster.kubeconfig }}"
            context: "{{ __sunk_cluster.context or omit }}"
            api_version: "{{ item.apiVersion }}"
            kind: "{{ item.kind }}"
            namespace: "{{ item.metadata.namespace }}"
            name: "{{ item.metadata.name }}"
            wait: true
            wait_condition: "{{ {'type': 'Available'} if item.kind == 'MySQLCluster' else omit }}"
            wait_sleep: 1
            wait_timeout: "{{ [30, __sunk_cluster.timeout] | min }}"
          loop: "{{ __sunk_stages.services_ready | community.general.json_query('[].workloads[]') }}"
          loop_control:
            label: "{{ item.metadata.name }}"
            break_when: __sunk_waited.resources is not defined
          register: __sunk_waited
          failed_when: false

        # kubernetes.core would wait out sunk_timeout for an image that cannot be pulled, and not name it.
        - name: Keep waiting for those that are not ready yet
          kubemesh.cluster.sunk_apply:
            cluster: "{{ __sunk_cluster }}"
            steps: "{{ __sunk_stages.services_ready }}"
          when: __sunk_waited.results | rejectattr('resources', 'defined') | length > 0

    # The kubelet mounts it by the Service's address, which is known only now.
    - name: Set up the volume for /home
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.home }}"
      when: "'home' in __sunk_stages"

    - name: Install the Slurm operator
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.operator }}"
      when: "'operator' in __sunk_stages"

    - name: Install Slurm's chart
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.slurm }}"
      when: "'slurm' in __sunk_stages"

    - name: Check that the controller takes its settings, or put the earlier ones back
      kubemesh.cluster.sunk_apply:
        cluster: "{{ __sunk_cluster }}"
        steps: "{{ __sunk_stages.settings }}"
      when: "'settings' in __sunk_stages"
      tags: [sunk_verify]
