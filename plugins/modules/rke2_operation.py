#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_operation
short_description: "Internal: Decide the steps of a day-2 operation"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Decides a day-2 operation, once. Run it with no_log: beside the steps, it returns the secrets that they need. It
  runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  name:
    description: The operation.
    type: str
"""

EXAMPLES = r"""
- name: Decide the steps of a day-2 operation
  kubemesh.cluster.rke2_operation:
"""
