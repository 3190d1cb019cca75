#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_diagnose
short_description: "Internal: Gather logs and symptoms"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: It changes nothing. Run it with C(no_log), since logs may hold secrets.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  role:
    description: The host's role.
    type: str
    choices: [server, agent]
    required: true
  source:
    description: The node's address.
    type: str
    default: ""
  targets:
    description: The servers' ports to try from there, each with C(address), C(port) and C(listening).
    type: list
    elements: dict
    default: []
  cluster:
    description: Also read the API.
    type: bool
    default: false
  cilium:
    description: Whether the cluster has Cilium.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Gather logs and symptoms
  kubemesh.cluster.rke2_diagnose:
    role: agent
"""

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._diagnose import _cluster, _host

OPTIONS = {
    **DATA_DIR,
    "role": {"type": "str", "choices": ["server", "agent"], "required": True},
    "source": {"type": "str", "default": ""},
    "targets": {"type": "list", "elements": "dict", "default": []},
    **{name: {"type": "bool", "default": False} for name in ("cluster", "cilium")},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    return {
        "host": _host.gather(args["role"], args["data_dir"], args["source"], args["targets"]),
        "cluster": _cluster.gather(args["data_dir"], args["cilium"]) if args["cluster"] else None,
    }


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
