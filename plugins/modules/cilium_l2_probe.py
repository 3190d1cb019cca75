#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cilium_l2_probe
short_description: "Internal: Connect to the ingress address"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: The action of this name chooses whether the controller or the task's host tries.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  address:
    description: The ingress address.
    type: str
    required: true
  port:
    description: Its port.
    type: int
    default: 80
  timeout:
    description: Seconds to wait.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Connect to the ingress address
  kubemesh.cluster.cilium_l2_probe:
    address: 203.0.113.200
"""

from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._cilium import _probe

OPTIONS = {
    "address": {"type": "str", "required": True},
    "port": {"type": "int", "default": 80},
    "timeout": {"type": "int", "default": 60},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    return {"problem": _probe.problem(**args)}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
