#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_verify
short_description: "Internal: Check the nodes, the manifests and Cilium"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server, only reads, and returns what is still wrong when the time is up.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  nodes:
    description: The nodes that must be Ready.
    type: list
    elements: str
    required: true
  copies:
    description: The checksums of the other servers' manifests, which count as applied too.
    type: list
    elements: str
    default: []
  extras:
    description: Whether to wait for the user's own manifests too.
    type: bool
    default: true
  cilium:
    description: To check Cilium too, the C(kube_proxy_replacement) and C(annotations) that it must have.
    type: dict
  l2:
    description: To check load balancer pools too, their C(objects), the API C(versions) and the ingress's C(vip).
    type: dict
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Check the nodes, the manifests and Cilium
  kubemesh.cluster.rke2_verify:
    nodes: [r820, gb10]
"""


from typing import Callable

from ..module_utils._base import _secrets
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._cilium import _l2
from ..module_utils._cilium._cilium import Inspector
from ..module_utils._kube._api import ServerApi
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._rke2 import _verify

OPTIONS = {
    **DATA_DIR,
    "nodes": {"type": "list", "elements": "str", "required": True},
    "copies": {"type": "list", "elements": "str", "default": []},
    "extras": {"type": "bool", "default": True},
    "cilium": {"type": "dict"},
    "l2": {"type": "dict"},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    data_dir, nodes, timeout = args["data_dir"], args["nodes"], args["timeout"]
    verified = _verify.verify(ServerApi(data_dir), data_dir, nodes, timeout, args["copies"], args["extras"])
    found, kubectl, patience = dict(verified), Kubectl(data_dir), timeout if verified["settled"] else 0
    if args["cilium"]:
        options = {**args["cilium"], "nodes": nodes, "data_dir": data_dir, "kubeconfig": None, "concurrency": 8}
        found["cilium"] = _or_cause(lambda: Inspector(kubectl, options).wait(patience))
    if args["l2"] and not verified["no_network"]:
        found["l2"] = _or_cause(lambda: _l2.wait(kubectl, **args["l2"], timeout=timeout))
    return found


def _or_cause(check: Callable[[], object]) -> object:
    """So that one check's failure hides no other's result."""
    try:
        return check()
    except KubemeshError as error:
        return {"msg": _secrets.blanked(str(error))}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
