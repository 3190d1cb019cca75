#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_kubeconfig
short_description: "Internal: Write the admin kubeconfig"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Copies a server's admin kubeconfig to the controller, under the cluster's own name. Run it with no_log. It runs on
  the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  target:
    description: The plan's path, name and address.
    type: dict
"""

EXAMPLES = r"""
- name: Write the admin kubeconfig
  kubemesh.cluster.rke2_kubeconfig:
"""
