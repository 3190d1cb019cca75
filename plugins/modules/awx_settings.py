#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: awx_settings
short_description: "Internal: Check AWX's variables"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Checks the awx_* variables, and returns them with the job templates. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Check AWX's variables
  kubemesh.cluster.awx_settings:
"""
