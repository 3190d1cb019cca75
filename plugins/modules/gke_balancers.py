# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_balancers
short_description: "Internal: Delete a cluster's load balancers"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Waits until Google has removed them. If that fails, it says what to look for.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
  - kubemesh.cluster.gke.project
"""

EXAMPLES = r"""
- name: Delete a cluster's load balancers
  kubemesh.cluster.gke_balancers:
"""
