---
# The plan is registered once, for all hosts. These are short names for its parts.
__rke2_plan: "{{ __rke2_planned.plan }}"
__rke2_host: "{{ __rke2_planned.plan.hosts[inventory_hostname] }}"
__rke2_timeout: "{{ __rke2_planned.plan.timeout }}"
__rke2_values: "{{ __rke2_settings.settings['values'] }}"
__rke2_environment: "{{ __rke2_settings.settings['values'].rke2_environment }}"

__rke2_changing: "{{ __rke2_planned.plan.has_work and not ansible_check_mode }}"
# With changes outstanding, check mode would only find them again.
__rke2_verifying: "{{ not (ansible_check_mode and __rke2_planned.plan.has_work) }}"
__rke2_came_up: "{{ __rke2_verifying and not __rke2_progress.stopped }}"
