#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_report
short_description: "Internal: Build the closing table"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Builds the closing table, and the message that each host with a problem is to fail with. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  checks:
    description: The name of the variable that holds the result of each check.
    type: dict
  plan:
    description: The plan.
    type: dict
  stopped:
    description: Why the run has stopped, if it has.
    type: str
  stats:
    description: The plan's statistics.
    type: dict
"""

EXAMPLES = r"""
- name: Build the closing table
  kubemesh.cluster.rke2_report:
"""
