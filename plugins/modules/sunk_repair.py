#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_repair
short_description: "Internal: Repair Slurm's compute nodes"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Puts right what the charts leave undone on compute nodes, and lifts our drains. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  cluster:
    description: The cluster and the time limits, from Slurm's plan.
    type: dict
  save_state:
    description: Have a new controller save its state, so that it survives a power cut.
    type: bool
"""

EXAMPLES = r"""
- name: Repair Slurm's compute nodes
  kubemesh.cluster.sunk_repair:
"""
