#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_firewall
short_description: Open or disable a host's firewall
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Adds rules that a reset can tell from those of the user.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  allow:
    description: For C(ufw) or C(firewalld), the rules to add, each as protocol, ports, source, destination, routed.
    type: dict
    default: {}
  disable:
    description: The firewalls to turn off.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Open or disable a host's firewall
  kubemesh.cluster.rke2_firewall:
    allow:
      ufw: [[tcp, "6443", any, any, false]]
"""

from typing import Any

from ..module_utils._base._module import run_module
from ..module_utils._host import _firewall

OPTIONS = {
    "allow": {"type": "dict", "default": {}},
    "disable": {"type": "list", "elements": "str", "default": []},
}


def work(args: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    for firewall, rules in args["allow"].items():
        _firewall.allow(firewall, list(map(_firewall.Rule._make, rules)))
    for firewall in args["disable"]:
        _firewall.disable(firewall)
    return {"changed": bool(args["allow"] or args["disable"])}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
