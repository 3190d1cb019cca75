#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_verify
short_description: "Internal: Wait for nodes and manifests"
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
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Wait for nodes and manifests
  kubemesh.cluster.rke2_verify:
    nodes: [r820, gb10]
"""


from ..module_utils._base import _secrets
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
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
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    data_dir, nodes, timeout = args["data_dir"], args["nodes"], args["timeout"]
    verified = _verify.verify(ServerApi(data_dir), data_dir, nodes, timeout, args["copies"], args["extras"])
    if args["cilium"] is None:
        return dict(verified)
    options = {**args["cilium"], "nodes": nodes, "data_dir": data_dir, "kubeconfig": None, "concurrency": 8}
    try:
        return {**verified, "cilium": Inspector(Kubectl(data_dir), options).wait(timeout if verified["settled"] else 0)}
    except KubemeshError as error:
        return {**verified, "cilium": {"msg": _secrets.blanked(str(error))}}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
