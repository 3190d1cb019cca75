---
- name: Apply what the plan found missing or changed
  delegate_to: localhost
  environment:
    TMPDIR: "{{ __flux_work.cluster.scratch }}"
  module_defaults:
    kubernetes.core.k8s:
      kubeconfig: "{{ __flux_work.cluster.kubeconfig }}"
      context: "{{ __flux_work.cluster.context or omit }}"
      apply: true
      server_side_apply:
        field_manager: "{{ __flux_work.manager }}"
        force_conflicts: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ __flux_work.cluster.python }}"
    __flux_crds: >-
      {{ __flux_work.wanted | community.general.json_query("[?kind=='CustomResourceDefinition']") }}
    __flux_secrets: >-
      {{ __flux_work.wanted | community.general.json_query("[?kind=='Secret']") }}
    __flux_syncs: >-
      {{ __flux_work.wanted | community.general.json_query("[?contains(apiVersion, 'fluxcd.io/')]") }}
    __flux_rest: >-
      {{ __flux_work.wanted | community.general.json_query(
           "[?kind!='CustomResourceDefinition' && kind!='Secret' && !contains(apiVersion, 'fluxcd.io/')]") }}
  block:
    - name: Apply Flux's CRDs
      kubernetes.core.k8s:
        definition: "{{ __flux_crds }}"
        wait: true
        wait_condition:
          type: Established
        wait_sleep: 1
        wait_timeout: "{{ __flux_work.timeout }}"
      diff: false
      when: __flux_crds | length > 0

    - name: Apply the namespaces, and Flux's controllers with their accounts
      kubernetes.core.k8s:
        definition: "{{ __flux_rest }}"
      when: __flux_rest | length > 0

    - name: Set the keys
      when: __flux_secrets | length > 0
      block:
        - name: Apply the Secrets for Git, SOPS and the tenants
          kubernetes.core.k8s:
            definition: "{{ __flux_secrets }}"
          register: __flux_applied
          failed_when: false
          no_log: true

        - name: Stop, since the Secrets could not be applied
          kubemesh.cluster.show_failure:
            msg: "{{ __flux_applied | kubemesh.cluster.failure_text }}"
          when: __flux_applied.result is not defined

    # A new kind is served a moment after its CRD is established.
    - name: Apply the GitRepository and the Kustomizations
      kubernetes.core.k8s:
        definition: "{{ __flux_syncs }}"
      register: __flux_applied
      until: __flux_applied.msg | default('') is not search('Failed to find exact match')
      retries: 10
      delay: 1
      when: __flux_syncs | length > 0

    - name: Change conflicting fields that other tools have set
      kubernetes.core.k8s:
        definition: "{{ __flux_work.patches }}"
        state: patched
        apply: false
      when: __flux_work.patches | length > 0

    - name: Delete the objects that are no longer wanted
      kubernetes.core.k8s:
        definition: "{{ __flux_work.unwanted }}"
        state: absent
        hidden_fields: [data]
      when: __flux_work.unwanted | length > 0
