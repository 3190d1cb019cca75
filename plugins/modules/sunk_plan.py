#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_plan
short_description: Plan Slurm
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  remove:
    description: Plan the removal.
    type: bool
"""

EXAMPLES = r"""
- name: Plan Slurm
  kubemesh.cluster.sunk_plan:
"""
