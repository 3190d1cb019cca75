#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_plan
short_description: "Internal: Work out the plan"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Computes the plan, once. Run it with no_log: beside the plan, which has no secret, it returns the manifests. It runs
  on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  parts:
    description: The roles to act for, C(all), or C(by tags).
    type: raw
  channel_url:
    description: The channel that was asked.
    type: str
  channel_answer:
    description: Its answer.
    type: dict
"""

EXAMPLES = r"""
- name: Work out the plan
  kubemesh.cluster.rke2_plan:
"""
