#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: flux_wait
short_description: "Internal: Wait for Flux"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller. It reports the conditions that Flux has set, and changes nothing.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  quiet:
    description: Return the lines for the summary, instead of printing them.
    type: bool
    default: false
  tenants:
    description: Look at the tenants' objects, instead of the cluster's own.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Wait for Flux
  kubemesh.cluster.flux_wait:
"""
