#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_maintenance_nodes
short_description: "Internal: Take nodes out of service, or bring them back"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. It waits for Slurm's jobs, cordons and drains; or it undoes that.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  nodes:
    description: Each has C(host), C(name), C(begins), C(drain) and C(slurm).
    type: list
    elements: dict
    required: true
  timeout:
    description: Seconds to wait for each node.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take nodes out of service, or bring them back
  kubemesh.cluster.rke2_maintenance_nodes:
    nodes: [{host: GB10, name: gb10, begins: true, drain: true, slurm: null}]
"""

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._api import ServerApi
from ..module_utils._operations import _maintenance

OPTIONS = {
    **DATA_DIR,
    "nodes": {"type": "list", "elements": "dict", "required": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    problems = _maintenance.carry_out(ServerApi(args["data_dir"]), args["nodes"], args["timeout"])
    return {"changed": True, "problems": [], "node_problems": problems}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
