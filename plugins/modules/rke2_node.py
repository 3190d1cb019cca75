#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_node
short_description: "Internal: Drain a node, or bring it back"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  name:
    description: The node.
    type: str
    required: true
  state:
    description:
      - V(idle) waits for the Helm Jobs on the node, as V(drained) does before it evicts.
      - V(back) waits for a restarted node, and lifts the cordon if it is ours.
    type: str
    choices: [idle, drained, back]
    required: true
  since:
    description: For V(back), when the node restarted, in Unix time by its own clock.
    type: int
    default: 0
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Drain a node, or bring it back
  kubemesh.cluster.rke2_node:
    name: gb10
    state: drained
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube import _drain, _helm_charts, _nodes
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {
    **DATA_DIR,
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["idle", "drained", "back"], "required": True},
    "since": {"type": "int", "default": 0},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    kubectl = Kubectl(args["data_dir"])
    if args["state"] == "idle":
        _helm_charts.wait_for_jobs(kubectl, args["name"], args["timeout"])
        return {}
    if args["state"] == "drained":
        _drain.drain(kubectl, args["name"], args["timeout"])
        return {"changed": True}
    _nodes.wait_until_back(kubectl, args["name"], args["since"], args["timeout"])
    return {"changed": _drain.uncordon(kubectl, args["name"])}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
