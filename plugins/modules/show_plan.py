#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: show_plan
short_description: "Internal: Print the plan"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Prints a plan and its diffs, or fails with its refusal. In check mode, a plan with work is a change. It runs on the
  controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  plan:
    description: The plan.
    type: dict
"""

EXAMPLES = r"""
- name: Print the plan
  kubemesh.cluster.show_plan:
"""
