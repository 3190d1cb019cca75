# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_settings
short_description: "Internal: Check the variables of the role gke"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Contacts nothing. Reports every problem at once, those of Slurm's variables too.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  teardown:
    description: For deleting the cluster.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Check the variables of the role gke
  kubemesh.cluster.gke_settings:
"""
