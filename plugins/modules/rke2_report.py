#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_report
short_description: "Internal: Sum up a run"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Writes the summary, publishes the result, and names the hosts that are to fail. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  checks:
    description: The result of each check.
    type: dict
  later:
    description: For Slurm and Flux, whether this run is for it.
    type: dict
  drift:
    description: Whether check mode publishes C(kubemesh_drift), and honours C(rke2_fail_on_drift).
    type: bool
"""

EXAMPLES = r"""
- name: Sum up a run
  kubemesh.cluster.rke2_report:
"""
