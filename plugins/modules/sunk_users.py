#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_users
short_description: "Internal: Set up Slurm's users"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Gives Slurm's users their homes and accounting associations, once Slurm answers. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  cluster:
    description: The cluster and the time limits, from Slurm's plan.
    type: dict
"""

EXAMPLES = r"""
- name: Set up Slurm's users
  kubemesh.cluster.sunk_users:
"""
