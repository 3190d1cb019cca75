---
# The plan is registered once, for all hosts. These are short names for its parts.
__rke2_plan: "{{ __rke2_planned.plan }}"
__rke2_host: "{{ __rke2_planned.plan.hosts[inventory_hostname] }}"
__rke2_timeout: "{{ __rke2_planned.plan.timeout }}"
__rke2_lease:
  identity: "{{ __rke2_plan.lease.identity }}"
  replaces: "{{ __rke2_plan.lease.replaces }}"
  seconds: "{{ __rke2_plan.lease.seconds }}"
  data_dir: "{{ __rke2_plan.servers[0].data_dir }}"
