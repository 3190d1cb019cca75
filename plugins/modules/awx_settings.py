#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: awx_settings
short_description: Check AWX's variables
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Check AWX's variables
  kubemesh.cluster.awx_settings:
"""
