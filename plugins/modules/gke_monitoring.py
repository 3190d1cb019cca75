# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_monitoring
short_description: "Internal: Have Cloud Monitoring scrape Slurm and the GPUs"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Applies the objects in the cluster, and deletes those of ours that are no longer wanted.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
  - kubemesh.cluster.gke.project
"""

EXAMPLES = r"""
- name: Have Cloud Monitoring scrape Slurm and the GPUs
  kubemesh.cluster.gke_monitoring:
"""
