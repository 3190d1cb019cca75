#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_service
short_description: "Internal: Start RKE2 and wait for it"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Starts without blocking, waits a bounded time until the node works, and fails with the journal's lines.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  etcd:
    description: Whether this server runs etcd.
    type: bool
    default: true
  api:
    description: Whether this server runs the API server.
    type: bool
    default: true
  snapshot_dir:
    description: The server's C(etcd-snapshot-dir), if it has one.
    type: str
    default: ""
  role:
    description: Which service this host runs.
    type: str
    choices: [server, agent]
    required: true
  state:
    description: V(started) lets a start that is under way finish.
    type: str
    choices: [started, restarted]
    default: started
  proven:
    description: Note the configuration as one that works, once the service is up.
    type: bool
    default: false
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Start RKE2 and wait for it
  kubemesh.cluster.rke2_service:
    role: server
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._rke2 import _inputs, _snapshots
from ..module_utils._rke2._service import Service

OPTIONS = {
    "etcd": {"type": "bool", "default": True},
    "api": {"type": "bool", "default": True},
    "snapshot_dir": {"type": "str", "default": ""},
    **DATA_DIR,
    "role": {"type": "str", "choices": ["server", "agent"], "required": True},
    "state": {"type": "str", "choices": ["started", "restarted"], "default": "started"},
    "proven": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    server = args["role"] == "server"
    service = Service(args["role"], args["data_dir"], etcd=server and args["etcd"], api=server and args["api"])
    _snapshots.make_folder(args["snapshot_dir"])
    result = service.start(args["state"] == "restarted", args["timeout"])
    if args["proven"]:
        _inputs.record(service.name)
    return result


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
