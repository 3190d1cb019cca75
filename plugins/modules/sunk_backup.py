#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_backup
short_description: "Internal: Back Slurm up"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Saves accounting, the controller's state, the keys and C(/home). It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Back Slurm up
  kubemesh.cluster.sunk_backup:
"""
