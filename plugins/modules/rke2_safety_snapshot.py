#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_safety_snapshot
short_description: "Internal: Take a snapshot before a change"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Takes an etcd snapshot, and keeps the newest few of these.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  snapshot_dir:
    description: The server's C(etcd-snapshot-dir), if it has one.
    type: str
    default: ""
  keep:
    description: How many to keep on this server.
    type: int
    default: 3
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take a snapshot before a change
  kubemesh.cluster.rke2_safety_snapshot:
    keep: 3
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._rke2 import _snapshots

OPTIONS = {
    "snapshot_dir": {"type": "str", "default": ""},
    "keep": {"type": "int", "default": 3},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    _snapshots.make_folder(args["snapshot_dir"])
    # Local only: a broken S3 setting must not block the very change that repairs it.
    name = _snapshots.save(_snapshots.BEFORE_CHANGE, args["timeout"], s3=False)
    _snapshots.prune(_snapshots.BEFORE_CHANGE, args["keep"], args["timeout"])
    return {"changed": True, "name": name}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
