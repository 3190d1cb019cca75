---
# The plan is registered once, for all hosts. These are short names for its parts.
__rke2_plan: "{{ __rke2_planned.plan }}"
__rke2_host: "{{ __rke2_planned.plan.hosts[inventory_hostname] }}"
__rke2_timeout: "{{ __rke2_planned.plan.timeout }}"
__rke2_environment: "{{ __rke2_settings.settings['values'].rke2_environment }}"
