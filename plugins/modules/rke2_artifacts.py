#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_artifacts
short_description: Fill the air-gap folder
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  file:
    description: One of the files that a call without it lists.
    type: dict
"""

EXAMPLES = r"""
- name: Fill the air-gap folder
  kubemesh.cluster.rke2_artifacts:
"""
