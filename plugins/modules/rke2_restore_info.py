#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_restore_info
short_description: "Internal: Check a snapshot before a restore"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Returns what the snapshot holds, and the tokens that this host has kept. Run it with C(no_log).
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  snapshot_dir:
    description: The server's C(etcd-snapshot-dir), if it has one.
    type: str
    default: ""
  snapshot:
    description: A name or an absolute path. Without it, only the tokens are returned.
    type: str
  bucket:
    description: The C(etcd-s3-*) keys without that prefix, as JSON, for reading S3 with no running server.
    type: str
"""

EXAMPLES = r"""
- name: Check a snapshot before a restore
  kubemesh.cluster.rke2_restore_info:
    snapshot: on-demand-server1-1767225600
  no_log: true
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._operations import _restore
from ..module_utils._rke2 import _backups, _snapshots

OPTIONS = {
    "snapshot_dir": {"type": "str", "default": ""},
    **DATA_DIR,
    "snapshot": {"type": "str"},
    "bucket": {"type": "str", "no_log": True},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    bucket = json.loads(args["bucket"] or "null")
    folder = _snapshots.folder(args["data_dir"], args["snapshot_dir"])
    found = _restore.look(args["snapshot"], bucket, folder) if args["snapshot"] else {}
    return {**found, "tokens": _backups.kept()}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
