#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_nfs_host
short_description: "Internal: Give a node what a shared C(/home) on NFS needs"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: The kubelet mounts NFS with the host's own C(mount.nfs), and the in-cluster server uses the host's kernel.
extends_documentation_fragment:
  - kubemesh.cluster.common.environment
  - kubemesh.cluster.common.internal
options:
  server:
    description: Also load the module C(nfsd), now and at boot, where the kernel has it as one.
    type: bool
    default: false
  timeout:
    description: Seconds for the package manager.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: The node can mount and serve NFS
  kubemesh.cluster.slurm_nfs_host:
    server: true
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import ENVIRONMENT, run_module
from ..module_utils._slurm import _nfs as _slurm_nfs

OPTIONS = {**ENVIRONMENT, "server": {"type": "bool", "default": False}, "timeout": {"type": "int", "default": 600}}


def work(args: Vars, check_mode: bool) -> Vars:
    changed = _slurm_nfs.client(json.loads(args["environment"] or "{}"), args["timeout"], check_mode)
    return {"changed": (args["server"] and _slurm_nfs.server(check_mode)) or changed}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
