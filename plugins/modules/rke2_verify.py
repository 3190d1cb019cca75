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


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._api import ServerApi
from ..module_utils._rke2 import _verify

OPTIONS = {
    **DATA_DIR,
    "nodes": {"type": "list", "elements": "str", "required": True},
    "copies": {"type": "list", "elements": "str", "default": []},
    "extras": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> _verify.Verified:
    return _verify.verify(
        ServerApi(args["data_dir"]), args["data_dir"], args["nodes"], args["timeout"], args["copies"], args["extras"]
    )


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
