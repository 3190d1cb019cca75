#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_gpu_verify
short_description: "Internal: Check that nodes advertise the GPUs they have"
description:
  - Runs on a server. A node that falls short is reported with the cause; it does not fail the task.
  - The action plugin of this name fills in O(nodes) and O(chart) from the plan.
  - A test pod is deleted again, so the module never reports a change.
author: kubemesh.cluster maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  nodes:
    description: The nodes to check.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's name.
        type: str
        required: true
      resources:
        description: The count of each C(nvidia.com) resource that the node must advertise.
        type: dict
        required: true
      tolerations:
        description: Tolerations for the test pod.
        type: list
        elements: dict
        default: []
      test_image:
        description: The image of a pod that asks for one GPU and runs C(nvidia-smi). Empty for no pod.
        type: str
        default: ""
  chart:
    description: The HelmChart that deploys the device plugin, for diagnosis.
    type: str
    default: nvidia-device-plugin
  timeout:
    description: Seconds to wait for the resources, and again for the test pods.
    type: int
    default: 600
attributes:
  check_mode:
    description: Starts no test pod.
    support: full
  diff_mode:
    description: Has nothing to show.
    support: none
"""

EXAMPLES = r"""
- name: The GPU nodes advertise what they have
  kubemesh.cluster.nvidia_gpu_verify:
    timeout: 300
"""

RETURN = r"""
nodes:
  description: By node name, what is C(allocatable), the C(problem) if there is one, and what the C(test) pod printed.
  returned: success
  type: dict
problems:
  description: What is wrong with the chart's release, though the nodes advertise their GPUs.
  returned: success
  type: list
  elements: str
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._gpu._cluster import verify
from ..module_utils._kube._api import ServerApi
from ..module_utils._kube._releases import Judge


def work(params: Vars, check_mode: bool) -> Vars:
    api, chart, timeout = ServerApi(params["data_dir"]), params["chart"], params["timeout"]
    nodes = verify(api, params["nodes"], chart, timeout, check_mode)
    # After a failed upgrade, the old pods go on advertising.
    explained = any(node["problem"] for node in nodes.values())
    problem = "" if explained else Judge(api, "kube-system", chart, pods=False).wait(timeout)
    return {"nodes": nodes, "problems": [f"the chart {chart}: {problem}"] if problem else []}


def main() -> None:
    node = {
        "name": {"type": "str", "required": True},
        "resources": {"type": "dict", "required": True},
        "tolerations": {"type": "list", "elements": "dict", "default": []},
        "test_image": {"type": "str", "default": ""},
    }
    options = {
        "nodes": {"type": "list", "elements": "dict", "default": [], "options": node},
        "chart": {"type": "str", "default": "nvidia-device-plugin"},
        "timeout": {"type": "int", "default": 600},
    }
    run_module(work, {**options, **DATA_DIR})


if __name__ == "__main__":
    main()
