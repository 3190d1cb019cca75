#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_plan
short_description: "Internal: Plan Slurm"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Observes the cluster and plans Slurm, or its removal. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  remove:
    description: Plan the removal.
    type: bool
  platform:
    description: What the role gke knows about the cluster, or nothing.
    type: dict
"""

EXAMPLES = r"""
- name: Plan Slurm
  kubemesh.cluster.sunk_plan:
"""
