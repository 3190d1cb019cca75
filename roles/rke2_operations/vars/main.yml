---
# The operation is registered once, for all hosts. These are short names for its parts.
__rke2_operations_steps: "{{ __rke2_operation.steps }}"
__rke2_operations_timeout: "{{ __rke2_operation.timeout }}"
