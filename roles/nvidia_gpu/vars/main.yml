---
# This host's share of the plan. It is empty in a run that only verifies.
__nvidia_gpu_plan: "{{ __rke2_planned.plan.addons.nvidia_gpu.work[inventory_hostname] | default({}) }}"
