#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_firewall
short_description: "Internal: Open ports in firewalld"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Adds rules as policies of our own, which ansible.posix.firewalld cannot. The user's zones stay as they are.
  So do the pods' iptables rules.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  rules:
    description: Each has C(protocol), C(ports), C(source), C(destination) and C(routed).
    type: list
    elements: dict
    default: []
  untrack:
    description: The pod ranges to which packets that conntrack finds invalid may pass.
    type: list
    elements: str
    default: []
  disable:
    description: Turn firewalld off, now and at boot.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Open ports in firewalld
  kubemesh.cluster.rke2_firewall:
    rules:
      - {protocol: tcp, ports: "6443", source: any, destination: any, routed: false}
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._host import _firewall, _pod_rules

OPTIONS = {
    "rules": {"type": "list", "elements": "dict", "default": []},
    "untrack": {"type": "list", "elements": "str", "default": []},
    "disable": {"type": "bool", "default": False},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    if args["rules"]:
        _firewall.allow_in_firewalld(_firewall.Rule(**rule) for rule in args["rules"])
    if args["untrack"]:
        _pod_rules.untrack(args["untrack"])
    if args["disable"]:
        _firewall.disable_firewalld()
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
