#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: show_result
short_description: "Internal: Print and publish a result"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Does what C(debug) and C(set_stats) do, in one task. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  lines:
    description: The text, or its lines.
    type: raw
  stats:
    description: What to publish for a workflow's next job.
    type: dict
"""

EXAMPLES = r"""
- name: Print and publish a result
  kubemesh.cluster.show_result:
    lines: [The snapshot is taken.]
"""
