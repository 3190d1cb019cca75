#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_gpu_runtime_class
short_description: "Internal: Make the RuntimeClass nvidia if it is missing"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  after_operator:
    description: First wait for the GPU Operator to go, which deletes the class.
    type: bool
    default: false
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Make the RuntimeClass nvidia if it is missing
  kubemesh.cluster.nvidia_gpu_runtime_class:
    after_operator: true
"""

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._gpu import _runtime_class
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {**DATA_DIR, "after_operator": {"type": "bool", "default": False}, "timeout": {"type": "int", "default": 600}}


def work(args: Vars, _check_mode: bool) -> Vars:
    made = _runtime_class.restore(Kubectl(args["data_dir"]), args["after_operator"], args["timeout"])
    return {"changed": made, "made": made}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
