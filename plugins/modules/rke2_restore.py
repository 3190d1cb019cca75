#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_restore
short_description: "Internal: Take one step of a restore"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. The steps are listed in their order.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  snapshot_dir:
    description: The server's C(etcd-snapshot-dir), if it has one.
    type: str
    default: ""
  step:
    description: The step.
    type: str
    choices: [stage, begin, stop, set_aside, load, admit, finish]
    required: true
  source:
    description: For V(stage), the snapshot's path, or its name in the bucket.
    type: str
  digest:
    description: For V(stage), the checksum that the snapshot had when it was checked.
    type: str
  bucket:
    description: The C(etcd-s3-*) keys without that prefix, as JSON, for reading S3 with no running server.
    type: str
  files:
    description: For V(load), RKE2's configuration, as a JSON map from path to content or null.
    type: str
  nodes:
    description: For V(admit), the nodes whose password is to be learnt anew.
    type: list
    elements: str
  replaced:
    description: For V(admit), the nodes whose hosts are blank now.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take one step of a restore
  kubemesh.cluster.rke2_restore:
    step: begin
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._operations import _restore
from ..module_utils._rke2 import _config_store

OPTIONS = {
    "snapshot_dir": {"type": "str", "default": ""},
    **DATA_DIR,
    "step": {
        "type": "str",
        "choices": ["stage", "begin", "stop", "set_aside", "load", "admit", "finish"],
        "required": True,
    },
    "source": {"type": "str"},
    "digest": {"type": "str"},
    "bucket": {"type": "str", "no_log": True},
    "files": {"type": "str", "no_log": True},
    "nodes": {"type": "list", "elements": "str"},
    "replaced": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "default": 600},
}
NEEDED = [("step", "stage", ["source", "digest"]), ("step", "load", ["files"]), ("step", "admit", ["nodes"])]


def work(args: Vars, _check_mode: bool) -> Vars:
    step, data_dir, timeout = args["step"], args["data_dir"], args["timeout"]
    if step == "set_aside":
        folder = _restore.set_aside(data_dir, args["snapshot_dir"])
        return {"changed": folder is not None, "folder": folder}
    if step == "stage":
        _restore.stage(args["source"], json.loads(args["bucket"] or "null"), args["digest"])
    elif step == "begin":
        _restore.begin(data_dir)
    elif step == "stop":
        _restore.stop(data_dir, timeout)
    elif step == "load":
        _config_store.store("rke2-server", json.loads(args["files"]))
        _restore.load(data_dir, timeout)
    elif step == "admit":
        _restore.admit(Kubectl(data_dir), args["nodes"], args["replaced"], timeout)
    else:
        _restore.finish()
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False, required_if=NEEDED)


if __name__ == "__main__":
    main()
