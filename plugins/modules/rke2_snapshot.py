#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_snapshot
short_description: "Internal: Take, list or prune etcd snapshots"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Listing works on any host. The rest needs a running server.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  s3_from_secret:
    description: Whether the server takes its bucket from C(etcd-s3-config-secret).
    type: bool
    default: false
  snapshot_dir:
    description: The server's C(etcd-snapshot-dir), if it has one.
    type: str
    default: ""
  action:
    description: What to do.
    type: str
    choices: [save, list, prune]
    required: true
  name:
    description: The start of the snapshots' names.
    type: str
    default: on-demand
  node:
    description: This server's node, whose name RKE2 puts in those of its snapshots.
    type: str
    required: true
  keep:
    description: How many of that name to keep, here and in S3. With 0, all.
    type: int
    default: 0
  s3:
    description: Whether to include the S3 bucket that the server is configured with.
    type: bool
    default: false
  bucket:
    description: The C(etcd-s3-*) keys without that prefix, as JSON, for reading S3 with no running server.
    type: str
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take, list or prune etcd snapshots
  kubemesh.cluster.rke2_snapshot:
    action: save
    node: server1
"""

import json
import time

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._operations._s3 import Bucket
from ..module_utils._rke2 import _snapshots

OPTIONS = {
    "s3_from_secret": {"type": "bool", "default": False},
    "snapshot_dir": {"type": "str", "default": ""},
    **DATA_DIR,
    "action": {"type": "str", "choices": ["save", "list", "prune"], "required": True},
    "name": {"type": "str", "default": "on-demand"},
    "node": {"type": "str", "required": True},
    "keep": {"type": "int", "default": 0},
    "s3": {"type": "bool", "default": False},
    "bucket": {"type": "str", "no_log": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, check_mode: bool) -> Vars:
    s3, timeout, series = args["s3"], args["timeout"], f"{args['name']}-{args['node']}"
    saving = args["action"] == "save"
    # Then RKE2's own pruning cannot be switched off from here, and is at least reported.
    before = _snapshots.in_s3(timeout) if saving and s3 and args["s3_from_secret"] else []
    folder, saved = _snapshots.folder(args["data_dir"], args["snapshot_dir"]), None
    if saving and not check_mode:
        _snapshots.make_folder(folder)
        saved = _snapshots.save(args["name"], timeout, s3, args["s3_from_secret"])
    remote = (
        _snapshots.in_s3(timeout) if s3 else Bucket(json.loads(args["bucket"])).snapshots() if args["bucket"] else []
    )
    if args["action"] == "list":
        return {"snapshots": _snapshots.on_host(folder) + remote}
    local = _snapshots.in_folder(folder)
    here, there = ([snapshot["name"] for snapshot in place] for place in (local, remote))
    if saved and saved not in here:
        raise KubemeshError(f"RKE2 reported {saved} as saved, and it is not in {folder}. Nothing was pruned.")
    if saved and s3 and saved not in there:  # RKE2 only logs a failed upload
        raise KubemeshError(f"{saved} was saved on this server, and is not in S3. See `journalctl -u rke2-server`.")
    lost = {snapshot["name"] for snapshot in before} - set(there)
    planned = [f"{series}-{int(time.time())}"] if saving and check_mode else []
    here, there = _snapshots.surplus(here + planned, there + (planned if s3 else []), series, args["keep"])
    if not check_mode:
        _snapshots.delete(there, timeout, s3=True)
        _snapshots.delete([name for name in here if name not in there], timeout, s3=False)
    return {
        "changed": bool(saving or here or there),
        "snapshots": [snapshot for snapshot in local + remote if snapshot["name"] == saved],
        "pruned": sorted({*here, *there, *lost}),
    }


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
