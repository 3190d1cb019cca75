#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_observe
short_description: "Internal: Read a Google Cloud project"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Changes nothing. Outside check mode, it first waits for the cluster's operations to end.
extends_documentation_fragment:
  - kubemesh.cluster.gke
  - kubemesh.cluster.common.internal
options:
  parts:
    description: What to read besides the account, the APIs and the clusters.
    type: list
    elements: str
    choices: [nodes, capacity, filestore, monitoring, disks, account, used_account]
    default: []
  machine_types:
    description: Machine types to look up in the zone.
    type: list
    elements: str
    default: []
  gpu_types:
    description: Accelerator types to look up in the zone.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read a Google Cloud project
  kubemesh.cluster.gke_observe:
    target: {project: my-project, zone: us-central1-a, cluster: slurm, timeout: 2400}
    parts: [disks]
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._gke import _gcloud
from ..module_utils._gke import _observe as _gke_observe

NAMES = {"type": "list", "elements": "str", "default": []}
OPTIONS = {
    **_gcloud.OPTIONS,
    "parts": {**NAMES, "choices": ["nodes", "capacity", "filestore", "monitoring", "disks", "account", "used_account"]},
    "machine_types": NAMES,
    "gpu_types": NAMES,
}


def work(args: Vars, check_mode: bool) -> Vars:
    gcloud = _gcloud.Gcloud(**args["target"])
    return {
        "seen": _gke_observe.observe(gcloud, args["parts"], args["machine_types"], args["gpu_types"], not check_mode)
    }


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
