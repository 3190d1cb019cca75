#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: flux_tenants
short_description: "Internal: Write and plan the tenants"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller. It writes C(flux_tenants) to the working tree and the management cluster.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Write and plan the tenants
  kubemesh.cluster.flux_tenants:
"""
