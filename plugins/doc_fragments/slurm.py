"""Documentation that Slurm's modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description: The cluster's kubeconfig.
    type: path
    required: true
  context:
    description: The context in O(kubeconfig). Unset, its current one.
    type: str
requirements:
  - kubernetes >= 24.2.0
"""
