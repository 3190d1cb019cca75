#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: flux_download
short_description: "Internal: Put Flux's release into the air-gap folder"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: An action on the controller. It verifies the archive, and returns the images that Flux needs.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Put Flux's release into the air-gap folder
  kubemesh.cluster.flux_download:
"""
