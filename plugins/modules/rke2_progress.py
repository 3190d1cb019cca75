#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_progress
short_description: "Internal: Judge how the run is going"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Says how the run is going and, given a wave, which hosts may take their turn. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  wave:
    description: The wave that is to start.
    type: raw
  lease:
    description: The Lease's renewal.
    type: raw
  etcd:
    description: The servers' answers.
    type: raw
  snapshot:
    description: The snapshot's result.
    type: raw
  vip:
    description: The floating address's check.
    type: raw
"""

EXAMPLES = r"""
- name: Judge how the run is going
  kubemesh.cluster.rke2_progress:
"""
