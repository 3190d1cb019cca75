#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_uninstall
short_description: "Internal: Take RKE2 off a host"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Removes RKE2, its data, this collection's files, and Cilium's links and rules.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  snapshot_dir:
    description: The server's C(etcd-snapshot-dir), if it has one.
    type: str
    default: ""
  state:
    description: >-
      V(stopped) only stops and disables the service, which leaves pods and etcd running. V(unmounted) also ends the
      pods that mount NFS.
    type: str
    choices: [absent, stopped, unmounted]
    default: absent
  keep_snapshots:
    description: Move the snapshots and their tokens to C(/var/backups/kubemesh). When false, that folder goes too.
    type: bool
    default: true
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take RKE2 off a host
  kubemesh.cluster.rke2_uninstall:
    state: absent
"""

import os

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._operations import _nfs_clients, _uninstall
from ..module_utils._rke2 import _backups

OPTIONS = {
    "snapshot_dir": {"type": "str", "default": ""},
    **DATA_DIR,
    "state": {"type": "str", "choices": ["absent", "stopped", "unmounted"], "default": "absent"},
    "keep_snapshots": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, check_mode: bool) -> Vars:
    if check_mode:
        unwanted = not args["keep_snapshots"] and os.path.exists(_backups.FOLDER)
        return {"changed": bool(_uninstall.traces(args["data_dir"]) or unwanted)}
    if args["state"] != "absent":
        stopped = _uninstall.stop(args["timeout"])
        return {"changed": (args["state"] == "unmounted" and _nfs_clients.release(args["timeout"])) or stopped}
    return _uninstall.uninstall(args["data_dir"], args["snapshot_dir"], args["keep_snapshots"], args["timeout"])


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
