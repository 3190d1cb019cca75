# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_nodes
short_description: "Internal: Wait until a GKE cluster can take Slurm"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Waits for nodes, GPUs, konnectivity and DNS. Returns what the role sunk has to know.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
  - kubemesh.cluster.gke.project
"""

EXAMPLES = r"""
- name: Wait until a GKE cluster can take Slurm
  kubemesh.cluster.gke_nodes:
"""
