#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_settings
short_description: "Internal: Resolve a host's settings"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Resolves one host's settings from its own variables. The result holds secrets; problems are returned, not raised. It
  runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Resolve a host's settings
  kubemesh.cluster.rke2_settings:
"""
