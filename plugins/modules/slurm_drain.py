#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_drain
short_description: "Internal: Wait until a node runs no Slurm job, or open it to jobs again"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. Does nothing on a cluster that has no Slurm of ours.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  name:
    description: The Kubernetes node.
    type: str
    required: true
  state:
    description: V(resumed) undoes only our own drain.
    type: str
    choices: [drained, resumed]
    required: true
  reason:
    description: What C(sinfo) shows.
    type: str
    default: maintenance
  kill_jobs:
    description: Cancel the jobs that outlast O(timeout), and do not fail.
    type: bool
    default: false
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: No job runs on the node
  kubemesh.cluster.slurm_drain:
    name: gb10
    state: drained
"""


from ..module_utils._base import _wait
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._api import ServerApi
from ..module_utils._slurm import _drain as _slurm_drain
from ..module_utils._slurm._slurm import Slurm

OPTIONS = {
    **DATA_DIR,
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["drained", "resumed"], "required": True},
    "reason": {"type": "str", "default": "maintenance"},
    "kill_jobs": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    api, hosts = ServerApi(args["data_dir"]), [args["name"]]
    try:
        _wait.retry(lambda: api.get("/version", timeout=10), 6)
    except KubemeshError:
        # The restart is then the repair, and with no API nothing is evicted.
        return {"nodes": []}
    slurm = _wait.retry(lambda: Slurm.find(api))
    if slurm is None:
        names = []
    elif args["state"] == "drained":
        names = _slurm_drain.drain(slurm, hosts, args["reason"], args["timeout"], args["kill_jobs"])
    else:
        names = _slurm_drain.resume(slurm, hosts, args["timeout"])
    return {"changed": bool(names), "nodes": names}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
