#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_api_vip_image
short_description: "Internal: Try kube-vip's new image before a working address depends on it"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. Fails if the address answers now, and a node cannot pull the image.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  address:
    description: The floating address that is in force.
    type: str
    required: true
  image:
    description: The new image.
    type: str
    required: true
  nodes:
    description: The nodes that are to run it.
    type: list
    elements: str
    required: true
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Try kube-vip's new image before a working address depends on it
  kubemesh.cluster.rke2_api_vip_image:
    address: 203.0.113.10
    image: registry.example/kube-vip:v1.2.3
    nodes: [r820]
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube import _image_probe
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._rke2 import _vip

OPTIONS = {
    **DATA_DIR,
    "address": {"type": "str", "required": True},
    "image": {"type": "str", "required": True},
    "nodes": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    if not _vip.answers(args["data_dir"], args["address"]):
        return {}
    kubectl = Kubectl(args["data_dir"])
    if problems := _image_probe.problems(kubectl, args["nodes"], args["image"], ["version"], args["timeout"]):
        raise KubemeshError(
            f"rke2_api_vip_image would cost the working address {args['address']}, so nothing was changed: "
            f"{problems[0]} If the image needs a change of rke2_registries, make that in a run of its own first."
        )
    return {}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
