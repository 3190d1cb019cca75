#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_report
short_description: "Internal: Say how to reach Slurm"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Says how to get in, and writes that for SkyPilot if it is wanted. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  cluster:
    description: The cluster and the time limits, from Slurm's plan.
    type: dict
  record:
    description: The plan's record of what is ours.
    type: dict
  changed:
    description: Whether the run changed Slurm. The report then says where its volumes are.
    type: bool
  passed:
    description: The checks that passed.
    type: list
    elements: raw
  notes:
    description: Notes of earlier tasks.
    type: list
    elements: raw
"""

EXAMPLES = r"""
- name: Say how to reach Slurm
  kubemesh.cluster.sunk_report:
"""
