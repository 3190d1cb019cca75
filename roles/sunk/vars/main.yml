---
# Short names for the parts of the plan. Each stage is a list of steps.
__sunk_cluster: "{{ __sunk_planned.cluster }}"
__sunk_stages: "{{ __sunk_planned.stages }}"

# The objects of the stages that kubernetes.core carries out.
__sunk_namespaces: "{{ __sunk_stages.namespaces | community.general.json_query('[].objects[]') }}"
__sunk_scrapes: "{{ __sunk_stages.scrapes | community.general.json_query('[].objects[]') }}"
__sunk_secrets: >-
  {{ __sunk_stages.services | community.general.json_query("[].objects[?kind=='Secret'][]") }}
__sunk_services: >-
  {{ __sunk_stages.services | community.general.json_query("[].objects[?kind!='Secret'][]") }}

__sunk_apply:
  kubeconfig: "{{ __sunk_cluster.kubeconfig }}"
  context: "{{ __sunk_cluster.context or omit }}"
  apply: true
  server_side_apply:
    field_manager: kubemesh
    force_conflicts: true
# A webhook answers, and a new kind is served, a little after its pod is Ready.
__sunk_starting: failed calling webhook|Failed to find exact match
