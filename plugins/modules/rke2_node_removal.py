#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_node_removal
short_description: "Internal: Take a node out of the cluster"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server that stays.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  name:
    description: The node.
    type: str
    required: true
  state:
    description: What to do.
    type: str
    choices: [absent, drained]
    default: absent
  if_alive:
    description: For V(drained), first wait for a sign of life from the kubelet, and do nothing without one.
    type: bool
    default: false
  member:
    description: Its etcd member, with C(name) and C(address).
    type: dict
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take a node out of the cluster
  kubemesh.cluster.rke2_node_removal:
    name: gb10
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube import _drain
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._operations import _removal

OPTIONS = {
    **DATA_DIR,
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["absent", "drained"], "default": "absent"},
    "if_alive": {"type": "bool", "default": False},
    "member": {"type": "dict"},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    kubectl, name, timeout = Kubectl(args["data_dir"]), args["name"], args["timeout"]
    if args["state"] == "drained":
        alive = not args["if_alive"] or _removal.kubelet_is_alive(kubectl, name)
        if alive:
            _drain.drain(kubectl, name, timeout)
        return {"changed": alive}
    if args["member"]:
        _removal.remove_member(kubectl, args["data_dir"], name, args["member"], timeout)
    # First, since a later run finds nothing to do once the Node is gone.
    _removal.forget_passwords(kubectl, [name])
    _removal.delete_nodes(kubectl, [name], timeout)
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
