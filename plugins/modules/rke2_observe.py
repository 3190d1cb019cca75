#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_observe
short_description: "Internal: Read a host's state"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Reads the machine, RKE2's files and, on a server, etcd and the API. The result holds secrets.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  reading:
    description: What the host's config is taken to say, with C(data_dir), C(snapshot_dir), C(etcd) and C(api).
    type: dict
    required: true
  gpu_host:
    description: Also read the NVIDIA driver and toolkit. Otherwise GPUs are only counted, in sysfs.
    type: bool
    default: false
  gpu_cluster:
    description: On a server, also list the NVIDIA device plugins and operators in the cluster.
    type: bool
    default: false
  needed_files:
    description: Paths that should exist. Those that do not are returned.
    type: list
    elements: str
    default: []
  host_files:
    description: Further files to read.
    type: list
    elements: str
    default: []
  lists:
    description: On a server, further collections to read from the API, by path.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read a host's state
  kubemesh.cluster.rke2_observe:
    data_dir: /var/lib/rancher/rke2
"""


from ..module_utils import _observe
from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module

OPTIONS = {
    "reading": {"type": "dict", "required": True},
    **DATA_DIR,
    "gpu_host": {"type": "bool", "default": False},
    "gpu_cluster": {"type": "bool", "default": False},
    "needed_files": {"type": "list", "elements": "str", "default": []},
    "host_files": {"type": "list", "elements": "str", "default": []},
    "lists": {"type": "list", "elements": "str", "default": []},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    return {"observed": _observe.observe(**args)}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
