#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cilium_status
short_description: Report Cilium's health, per node and overall
version_added: 0.1.0
author: kubemesh.cluster maintainers (!UNKNOWN)
description:
  - Checks the agent DaemonSet and the operator, and asks each agent pod for C(cilium-dbg status).
  - Checks that kube-proxy replacement is on and that no kube-proxy runs.
  - Runs as root on an RKE2 server, or anywhere given O(kubectl) and O(kubeconfig). It changes nothing.
extends_documentation_fragment: kubemesh.cluster.common
attributes:
  check_mode:
    description: Gives the same report, since it only reads.
    support: full
  diff_mode:
    description: Has nothing to show.
    support: none
options:
  nodes:
    description: The nodes to check. By default, all.
    type: list
    elements: str
  kube_proxy_replacement:
    description: Count it as a problem when the replacement is off, or when kube-proxy runs.
    type: bool
    default: true
  annotations:
    description: Annotations that the DaemonSet must carry, to tell that new chart values have arrived.
    type: dict
  wait:
    description: Wait until Cilium is healthy.
    type: bool
    default: false
  wait_timeout:
    description: Seconds to wait.
    type: int
    default: 300
  fail_on_unhealthy:
    description: Fail when Cilium is not healthy. By default it fails after a wait, and only reports without one.
    type: bool
  concurrency:
    description: How many agents to ask at once.
    type: int
    default: 8
  kubectl:
    description: The kubectl to run. By default, RKE2's own.
    type: path
  kubeconfig:
    description: The kubeconfig to use. By default, the server's admin one.
    type: path
"""

EXAMPLES = r"""
- name: Wait until Cilium is healthy everywhere
  kubemesh.cluster.cilium_status:
    wait: true

- name: Look at one node
  kubemesh.cluster.cilium_status:
    nodes: [gb10]
  register: cilium
"""

RETURN = r"""
healthy:
  description: Whether there is no problem at all.
  returned: when the API answers
  type: bool
problems:
  description: Every problem with its reason. One about a node starts with the node's name.
  returned: when the API answers
  type: list
  elements: str
  sample: ["gb10: cilium-x2k waits for cilium-agent: CrashLoopBackOff"]
cluster_problems:
  description: The problems that are not about one node.
  returned: when the API answers
  type: list
  elements: str
nodes:
  description: By node name, C(healthy), C(pod), C(kube_proxy_replacement), C(devices), C(problems), C(warnings).
  returned: when the API answers
  type: dict
kube_proxy_replacement:
  description: Whether every checked agent replaces kube-proxy.
  returned: when the API answers
  type: bool
kube_proxy_absent:
  description: Whether no kube-proxy pod exists.
  returned: when the API answers
  type: bool
version:
  description: The tag of the agent's image; null without the DaemonSet.
  returned: when the API answers
  type: str
  sample: v1.19.6
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._cilium import _cilium
from ..module_utils._cilium._cilium import Inspector
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {
    **DATA_DIR,
    "nodes": {"type": "list", "elements": "str"},
    "kube_proxy_replacement": {"type": "bool", "default": True},
    "annotations": {"type": "dict"},
    "wait": {"type": "bool", "default": False},
    "wait_timeout": {"type": "int", "default": 300},
    "fail_on_unhealthy": {"type": "bool"},
    "concurrency": {"type": "int", "default": 8},
    "kubectl": {"type": "path"},
    "kubeconfig": {"type": "path"},
}


def work(args: Vars, _check_mode: bool) -> _cilium.Health:
    kubectl = Kubectl(args["data_dir"], args["kubeconfig"], args["kubectl"])
    report = Inspector(kubectl, args).wait(args["wait_timeout"] if args["wait"] else 0)
    strict = args["wait"] if args["fail_on_unhealthy"] is None else args["fail_on_unhealthy"]
    if strict and not report["healthy"]:
        raise KubemeshError("Cilium is not healthy: " + "; ".join(report["problems"]), **report)
    return report


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
