# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_plan
short_description: "Internal: Plan the steps in Google Cloud"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Returns the steps and their text, or fails with the refusals.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
  - kubemesh.cluster.gke.project
options:
  teardown:
    description: For deleting the cluster.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Plan the steps in Google Cloud
  kubemesh.cluster.gke_plan:
"""
