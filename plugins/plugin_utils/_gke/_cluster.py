"""Whether a GKE cluster can take Slurm, and which of GKE's own workloads a job would evict."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator, Sequence

from ...module_utils._base import _wait
from ...module_utils._base._errors import KubemeshError
from ...module_utils._gke import _gcloud
from ...module_utils._kube import _rollout
from ...module_utils._kube._api import Api, title
from ...module_utils._kube._kubectl import condition, is_ready
from ...module_utils._slurm import _lock as _slurm_lock
from .._base.kube._quantities import count
from .._sunk.values._nodes import GPU, Node
from ._slurm import POOL_LABEL, SYSTEM_NAMESPACES
from ._state import Project

# Webhooks, logs and exec go through the first. A cluster with Cloud DNS lacks the second.
_ESSENTIAL = ("konnectivity-agent", "kube-dns")
# The control plane of a zonal cluster is away for some minutes whenever GKE resizes it.
_API_GAP = 600


def _nodes(api: Api) -> list[Node]:
    return [Node(item) for item in api.items("/api/v1/nodes")]


def unready_nodes(project: Project, nodes: Sequence[Node]) -> Iterator[str]:
    """A node that Slurm already has is not waited for: its repair must not hold up every later run."""
    for pool in project.settings.pools:
        present = project.pools.get(pool.name, {})
        own, size = [node for node in nodes if node.labels.get(POOL_LABEL) == pool.name], project.size(present)
        if len(own) < size:
            yield f"pool {pool.name} has {len(own)} of {size} nodes"
        gpus = sum(int(each["acceleratorCount"]) for each in present.get("config", {}).get("accelerators", []))
        for node in (node for node in own if not node.group):
            if not is_ready(node.raw):
                why = condition(node.raw, "Ready").get("message", "it has not reported")
                yield f"node {node.name} is not Ready: {why}"
            elif (offered := count(node.allocatable(GPU))) < gpus:
                yield (
                    f"node {node.name} offers {offered} of {gpus} GPUs. For the driver's installation, see the pods "
                    "labelled k8s-app=nvidia-gpu-device-plugin in kube-system"
                )


def _unready(api: Api, project: Project) -> list[str]:
    listed = api.items("/apis/apps/v1/namespaces/kube-system/deployments")
    down = [
        each
        for each in listed
        if each["metadata"]["name"] in _ESSENTIAL
        and each["spec"]["replicas"]
        and not each["status"].get("readyReplicas")
    ]
    return [*unready_nodes(project, _nodes(api)), *(_rollout.why_not_rolled_out(api, each) for each in down)]


def wait(api: Api, project: Project) -> None:
    timeout = project.settings["gke_timeout"]

    def look() -> list[str]:
        return _wait.retry(lambda: _unready(api, project), min(timeout, _API_GAP))

    if left := _gcloud.until(look, lambda found: not found, _gcloud.deadline(timeout)):
        lines = [f"After {timeout} s (gke_timeout), the cluster is not ready:", *(f"- {each}" for each in left)]
        raise KubemeshError("\n".join([*lines, _gcloud.RESUME]))


def exposed(api: Api) -> list[str]:
    """GKE takes its time to undo a patch, so this is looked at last."""
    found = _slurm_lock.audit(api, [node.raw for node in _nodes(api) if node.group])
    return [
        title(each.item)
        for each in found
        if any(fnmatch.fnmatchcase(each.summary["namespace"], name) for name in ("kube-system", *SYSTEM_NAMESPACES))
    ]
