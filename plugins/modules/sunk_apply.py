#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_apply
short_description: "Internal: Carry out a stage of Slurm's plan"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Carries out steps of Slurm's plan. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  cluster:
    description: The cluster and the time limits, from Slurm's plan.
    type: dict
  steps:
    description: The steps of one stage.
    type: list
    elements: raw
"""

EXAMPLES = r"""
- name: Carry out a stage of Slurm's plan
  kubemesh.cluster.sunk_apply:
"""
