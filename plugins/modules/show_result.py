#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: show_result
short_description: "Internal: Print a result"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Unlike C(debug), it keeps YAML from folding the lines. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  lines:
    description: The lines.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Print a result
  kubemesh.cluster.show_result:
    lines: [The snapshot is taken.]
"""
