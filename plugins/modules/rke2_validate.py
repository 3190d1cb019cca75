#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_validate
short_description: "Internal: Check the inventory"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Reads every host's settings, and reports all problems at once. It runs on the controller, and contacts no host.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  parts:
    description: The roles to act for, C(all), or C(by tags).
    type: raw
"""

EXAMPLES = r"""
- name: Check the inventory
  kubemesh.cluster.rke2_validate:
"""
