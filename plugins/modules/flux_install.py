#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: flux_install
short_description: "Internal: Plan the installation of Flux"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller. It reads the variables of the role flux, and shows what it changes.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Plan the installation of Flux
  kubemesh.cluster.flux_install:
"""
