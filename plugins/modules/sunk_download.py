#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_download
short_description: "Internal: Fetch Slurm's charts"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Puts Slurm's charts into the air-gap folder, and returns the images that they and our own objects start. It runs on
  the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  gpus:
    description: Whether a compute host has GPUs.
    type: bool
"""

EXAMPLES = r"""
- name: Fetch Slurm's charts
  kubemesh.cluster.sunk_download:
"""
