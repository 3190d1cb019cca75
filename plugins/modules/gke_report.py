# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_report
short_description: "Internal: Say what a GKE run leaves"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Names the kubeconfig and GKE's workloads that a job would evict, or the disks that remain.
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
- name: Say what a GKE run leaves
  kubemesh.cluster.gke_report:
"""
