#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cilium_l2_objects
short_description: "Internal: Apply and verify the staged pools and policy"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. It applies the file, prunes, and waits for the ingress address and its Lease.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  path:
    description: The staged file.
    type: path
    required: true
  objects:
    description: What the file holds. The host has no YAML parser.
    type: list
    elements: dict
    required: true
  versions:
    description: The result of M(kubemesh.cluster.cilium_l2_api).
    type: dict
    required: true
  vip:
    description: The ingress address to verify.
    type: str
  apply:
    description: Set to false to verify only.
    type: bool
    default: true
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Apply and verify the staged pools and policy
  kubemesh.cluster.cilium_l2_objects:
    path: /etc/rancher/rke2/cilium-l2.yaml
    objects: []
    versions: "{{ api.versions }}"
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._cilium import _l2
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {
    **DATA_DIR,
    "path": {"type": "path", "required": True},
    "objects": {"type": "list", "elements": "dict", "required": True},
    "versions": {"type": "dict", "required": True},
    "vip": {"type": "str"},
    "apply": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, check_mode: bool) -> Vars:
    kubectl, objects, versions = Kubectl(args["data_dir"]), args["objects"], args["versions"]
    changed = _l2.apply(kubectl, args["path"], objects, versions) if args["apply"] and not check_mode else []
    status = _l2.wait(kubectl, objects, versions, args["vip"], args["timeout"])
    return {"changed": bool(changed), "objects": changed, **status}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
