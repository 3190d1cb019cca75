#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_node_metadata
short_description: "Internal: Set labels and taints through the API"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. It removes only labels and taints that it set before.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  nodes:
    description: Each has C(name), C(labels), C(taints), C(registered_taints) and C(uncordon).
    type: list
    elements: dict
    required: true
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Set labels and taints through the API
  kubemesh.cluster.rke2_node_metadata:
    nodes: [{name: gb10, labels: {rack: r7}, taints: [], registered_taints: [], uncordon: false}]
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube import _nodes
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {
    **DATA_DIR,
    "nodes": {"type": "list", "elements": "dict", "required": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    changed, problems = _nodes.reconcile(Kubectl(args["data_dir"]), args["nodes"], args["timeout"])
    return {"changed": bool(changed), "nodes": changed, "node_problems": problems}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
