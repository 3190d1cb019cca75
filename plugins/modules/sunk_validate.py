#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_validate
short_description: "Internal: Check Slurm's variables"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Checks Slurm's variables, the controller's tools and the charts' sources, contacting no cluster. It runs on the
  controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  platform:
    description: What the role gke knows about the cluster, or nothing.
    type: dict
"""

EXAMPLES = r"""
- name: Check Slurm's variables
  kubemesh.cluster.sunk_validate:
"""
