#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_reach
short_description: "Internal: Test the path to the servers"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Opens a connection to each target from the node's address, and fails with the cause.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  source:
    description: The node's address.
    type: str
    required: true
  targets:
    description: Each has C(address), C(port), and C(listening) when something must answer there.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Test the path to the servers
  kubemesh.cluster.rke2_reach:
    source: 203.0.113.14
    targets: [{address: 203.0.113.13, port: 9345, listening: true}]
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._host import _network

OPTIONS = {
    "source": {"type": "str", "required": True},
    "targets": {"type": "list", "elements": "dict", "required": True},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    _network.require_paths(args["source"], args["targets"])
    return {}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
