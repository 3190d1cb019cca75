#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_snapshot_report
short_description: "Internal: Sum up the snapshots"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Says which snapshots were listed, taken or deleted. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  answers:
    description: What each server said.
    type: raw
  copy:
    description: The result of fetching the snapshot.
    type: dict
"""

EXAMPLES = r"""
- name: Sum up the snapshots
  kubemesh.cluster.rke2_snapshot_report:
"""
