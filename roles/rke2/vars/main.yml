---
# The settings and the plan are registered once, for all hosts. These are short names for their parts.
__rke2_values: "{{ __rke2_inventory.kinds[__rke2_inventory.hosts[inventory_hostname].kind]['values'] }}"
__rke2_environment: "{{ __rke2_values.rke2_environment }}"
__rke2_plan: "{{ __rke2_planned.plan }}"
__rke2_host: "{{ __rke2_planned.plan.hosts[inventory_hostname] }}"
__rke2_timeout: "{{ __rke2_planned.plan.timeout }}"
# Until a task registers how the run is going.
__rke2_progress: "{{ __rke2_planned.outlook }}"

__rke2_changing: "{{ __rke2_planned.plan.has_work and not ansible_check_mode }}"
# With changes outstanding, check mode would only find them again.
__rke2_verifying: "{{ not (ansible_check_mode and __rke2_planned.plan.has_work) }}"
__rke2_came_up: "{{ __rke2_verifying and not __rke2_progress.stopped }}"
# Whether Slurm and Flux follow. A new Slurm chooses its StorageClass for good, and a chart that fails may bring that.
__rke2_goes_on: >-
  {{ not __rke2_progress.stopped
     and (not __rke2_verifying or __rke2_verified.nodes | default({}) | dict2items | selectattr('value.ready') | length > 0)
     and not (__rke2_plan.first_slurm and __rke2_helm_charts is not skipped and __rke2_helm_charts.problems | default(none) != []) }}
