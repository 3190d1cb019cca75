#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_api_vip
short_description: "Internal: Wait for the floating API address"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. Returns C(problems), and the C(holder) of the address.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  address:
    description: The address.
    type: str
    required: true
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Wait for the floating API address
  kubemesh.cluster.rke2_api_vip:
    address: 203.0.113.10
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._rke2 import _vip

OPTIONS = {
    **DATA_DIR,
    "address": {"type": "str", "required": True},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    problems, holder = _vip.wait(Kubectl(args["data_dir"]), args["data_dir"], args["address"], args["timeout"])
    return {"problems": problems, "holder": holder}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
