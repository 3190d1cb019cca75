#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_validate
short_description: Check the inventory
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Check the inventory
  kubemesh.cluster.rke2_validate:
"""
