#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_lock
short_description: Find the workloads that a SUNK job would evict, and patch those that are named
version_added: 0.1.0
author: kubemesh.cluster maintainers (!UNKNOWN)
description:
  - While a job runs, SUNK taints its node with C(sunk.coreweave.com/lock=true:NoExecute).
  - A workload is exposed if it may be scheduled on a compute node and does not tolerate that, wherever it runs now.
  - A patch keeps the other tolerations, is read back, and restarts the workload's pods.
extends_documentation_fragment: kubemesh.cluster.slurm
attributes:
  check_mode:
    description: Reports what it would patch.
    support: full
  diff_mode:
    description: Shows no diff.
    support: none
options:
  nodes:
    description: The compute nodes. Unset, those of the Slurm that the role C(sunk) installed.
    type: list
    elements: str
  patch:
    description: Patterns of C(namespace/name), such as C(team-a/*), of the workloads to patch.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds to wait for patched workloads to roll out.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: See what a job would evict
  kubemesh.cluster.slurm_lock:
    kubeconfig: ~/.kube/rke2.yaml
  register: audit
"""

RETURN = r"""
exposed:
  description: The workloads that remain exposed. One that is not C(patchable) is a pod, or belongs to an operator.
  type: list
  elements: dict
  returned: success
  sample: [{kind: Deployment, namespace: team-a, name: web, nodes: [gb10], patchable: true}]
patched:
  description: Those that were patched, in the same form.
  type: list
  elements: dict
  returned: success
reverted:
  description: Those of RV(exposed) that were patched, and whose manager took the change back.
  type: list
  elements: dict
  returned: success
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import run_module
from ..module_utils._kube import _rollout
from ..module_utils._kube._api import CONNECTION, Api
from ..module_utils._slurm import _lock as _slurm_lock
from ..module_utils._slurm import _workloads as _slurm_workloads
from ..module_utils._slurm._slurm import Slurm

OPTIONS = {
    **CONNECTION,
    "nodes": {"type": "list", "elements": "str"},
    "patch": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, check_mode: bool) -> Vars:
    api = Api(args["kubeconfig"], args["context"])
    nodes, names = {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}, args["nodes"]
    if names is None:
        names = [name for group in Slurm.require(api).record["groups"].values() for name in group["nodes"]]
    elif unknown := sorted(set(names) - nodes.keys()):
        raise KubemeshError(f"the cluster has no node called {', '.join(unknown)}. See `kubectl get nodes`.")
    found = _slurm_lock.audit(api, [nodes[name] for name in names if name in nodes])
    patched = targets = [each for each in found if _slurm_lock.chosen(each, args["patch"])]
    if not check_mode:
        patched = _slurm_lock.patch(api, targets)
        # One that was already unwell is not made our failure.
        healthy = [each.item for each in patched if _rollout.rolled_out(each.item)]
        _slurm_workloads.wait(api, healthy, args["timeout"])
    return {
        "changed": bool(patched),
        "patched": [each.summary for each in patched],
        "reverted": [each.summary for each in targets if each not in patched],
        "exposed": [each.summary for each in found if each not in patched],
    }


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
