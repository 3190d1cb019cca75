#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_firewall
short_description: "Internal: Open ports in firewalld"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Adds rules as policies of our own, which ansible.posix.firewalld cannot. The user's zones stay as they are.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  rules:
    description: Each has C(protocol), C(ports), C(source), C(destination) and C(routed).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Open ports in firewalld
  kubemesh.cluster.rke2_firewall:
    rules:
      - {protocol: tcp, ports: "6443", source: any, destination: any, routed: false}
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._host import _firewall

OPTIONS = {"rules": {"type": "list", "elements": "dict", "required": True}}


def work(args: Vars, _check_mode: bool) -> Vars:
    _firewall.allow_in_firewalld(_firewall.Rule(**rule) for rule in args["rules"])
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
