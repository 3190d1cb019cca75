#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_snapshot_fetch
short_description: "Internal: Copy a snapshot and its token to the controller"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Returns a piece of the file and the token, which the action of this name writes. Run it with C(no_log).
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  src:
    description: The snapshot on the server.
    type: path
    required: true
  dest:
    description: The folder on the controller.
    type: str
  offset:
    description: Where the piece starts.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Copy a snapshot and its token to the controller
  kubemesh.cluster.rke2_snapshot_fetch:
    src: /var/lib/rancher/rke2/server/db/snapshots/on-demand-server1-1767225600
    dest: /srv/backups
  no_log: true
"""

import base64

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._rke2 import _backups

OPTIONS = {
    **DATA_DIR,
    "src": {"type": "path", "required": True},
    "dest": {"type": "str"},
    "offset": {"type": "int", "default": 0},
}

# ansible.builtin.fetch would hold several copies of the whole file in memory, and write it for others to read.
PIECE = 16 << 20


def work(args: Vars, _check_mode: bool) -> Vars:
    with open(args["src"], "rb") as stream:
        stream.seek(args["offset"])
        piece, more = stream.read(PIECE), bool(stream.read(1))
    return {"piece": base64.b64encode(piece).decode(), "more": more, "token": _backups.current(args["data_dir"])}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
