#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_artifacts
short_description: "Internal: Fill the air-gap folder"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Fills the air-gap folder, on the controller: lists what is to be fetched or, given a `file`, fetches that. It runs
  on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  file:
    description: One of the files that a call without it lists.
    type: dict
  images:
    description: The images of Flux and Slurm.
    type: list
    elements: raw
"""

EXAMPLES = r"""
- name: Fill the air-gap folder
  kubemesh.cluster.rke2_artifacts:
"""
