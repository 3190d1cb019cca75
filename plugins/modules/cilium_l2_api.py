#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cilium_l2_api
short_description: "Internal: Wait for Cilium's load balancer CRDs"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server, and returns the API version that the cluster serves for each.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Wait for Cilium's load balancer CRDs
  kubemesh.cluster.cilium_l2_api:
    timeout: 300
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._cilium import _l2
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {
    **DATA_DIR,
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    return {"versions": _l2.wait_for_crds(Kubectl(args["data_dir"]), args["timeout"])}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
