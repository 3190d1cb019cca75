#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_files
short_description: "Internal: Write RKE2's configuration"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Writes the files that the action of this name renders, having noted which the running process read.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  observed:
    description: A JSON map like O(files), of what the plan was made for. A file that has changed since is an error.
    type: str
  role:
    description: Which service this host runs.
    type: str
    choices: [server, agent]
    required: true
  state:
    description: V(previous) puts back the last files that worked. V(proven) notes that the current ones do.
    type: str
    choices: [wanted, previous, proven]
    default: wanted
  files:
    description: A JSON map from path to content, or to null for a file to remove.
    type: str
"""

EXAMPLES = r"""
- name: Write RKE2's configuration
  kubemesh.cluster.rke2_files:
    role: agent
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._rke2 import _config_store, _inputs

OPTIONS = {
    "observed": {"type": "str", "no_log": True},
    "role": {"type": "str", "choices": ["server", "agent"], "required": True},
    "state": {"type": "str", "choices": ["wanted", "previous", "proven"], "default": "wanted"},
    "files": {"type": "str", "no_log": True},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    service = f"rke2-{args['role']}"
    if args["state"] == "proven":
        _inputs.record(service)
        return {}
    if args["state"] == "previous":
        paths = _config_store.roll_back(service)
    else:
        wanted = json.loads(args["files"])
        _config_store.require_unchanged(json.loads(args["observed"] or "{}"), wanted)
        paths = _config_store.store(service, wanted)
    return {"changed": bool(paths), "paths": paths}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False, required_if=[("state", "wanted", ["files"])])


if __name__ == "__main__":
    main()
