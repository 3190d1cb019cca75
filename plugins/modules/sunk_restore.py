#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_restore
short_description: "Internal: Check or load a backup of Slurm"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Checks the backup and prints the plan or, given O(name), stops Slurm and loads it. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  name:
    description: The backup that a call without it has checked.
    type: str
"""

EXAMPLES = r"""
- name: Check or load a backup of Slurm
  kubemesh.cluster.sunk_restore:
"""
