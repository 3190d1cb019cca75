#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_forget_cluster
short_description: "Internal: Take a cluster out of a kubeconfig"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Takes the clusters with these CAs out of a kubeconfig on the controller, and deletes a file that is left empty. It
  runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  path:
    description: The kubeconfig.
    type: path
  cas:
    description: The CAs of the clusters that are gone.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Take a cluster out of a kubeconfig
  kubemesh.cluster.rke2_forget_cluster:
"""
