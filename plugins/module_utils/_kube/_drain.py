"""Draining a node, and undoing only our own cordon."""

from __future__ import annotations

import json

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._base._process import Finished
from . import _helm_charts, _nodes
from ._kubectl import Kubectl

# How the name of the server for Slurm's /home starts.
NFS_SERVER = "slurm-nfs"
_NAME = "app.kubernetes.io/name"


def drain(kubectl: Kubectl, name: str, timeout: int) -> None:
    """Evict the node's pods, with disruption budgets respected. A failure names the pods that stay."""
    pods = _wait.retry(lambda: _evictable(kubectl, name))
    bare = [_name(pod) for pod in pods if not _controller(pod)]
    if bare:
        raise KubemeshError(
            f"cannot drain {name}: no controller would recreate {', '.join(bare)}. "
            "Delete them, or set rke2_drain=false to go on without a drain."
        )
    if not _nodes.summary(_nodes.fetch(kubectl, name))["unschedulable"]:
        # One patch, so that no interrupt can leave our cordon looking like somebody else's.
        mark = {_nodes.CORDONED: json.dumps({"format": _nodes.FORMAT})}
        kubectl.patch("node", name, {"metadata": {"annotations": mark}, "spec": {"unschedulable": True}})
    _helm_charts.wait_for_jobs(kubectl, name, timeout)
    options = ("--ignore-daemonsets", "--delete-emptydir-data", f"--timeout={timeout}s")
    # A pod cannot unmount NFS once the server has gone, and would never end. So servers leave last.
    servers = sorted(
        {own for pod in pods if (own := pod["metadata"].get("labels", {}).get(_NAME, "")).startswith(NFS_SERVER)}
    )
    for chosen in ([f"--pod-selector={_NAME} notin ({','.join(servers)})"], []) if servers else ([],):
        if (done := kubectl.attempt("drain", name, *options, *chosen, timeout=timeout + 60)).rc:
            break
    if done.rc:
        uncordon(kubectl, name)
        staying = ", ".join(map(_name, _evictable(kubectl, name)))
        cause = _cause(_nodes.summary(_nodes.fetch(kubectl, name)), done)
        raise KubemeshError(f"cannot drain {name} within {timeout} s; still there: {staying}. {cause}")


def _cause(node: _nodes.Node, done: Finished) -> str:
    if not node["ready"]:
        why = node["why_not_ready"].rstrip(".")
        return f"The node is not Ready ({why}), so its pods cannot end. Check that its host is up."
    if "disruption budget" in done.stderr:
        return "A disruption budget forbids the eviction: add replicas or loosen it."
    return done.complaint


def uncordon(kubectl: Kubectl, name: str) -> bool:
    def attempt() -> bool:
        ours = bool(_nodes.summary(_nodes.fetch(kubectl, name))["cordoned_by_us"])
        if ours:
            kubectl.patch("node", name, _nodes.UNCORDON)
        return ours

    return _wait.retry(attempt)


def _evictable(kubectl: Kubectl, name: str) -> list[Object]:
    pods = kubectl.items(f"/api/v1/pods?fieldSelector=spec.nodeName={name}")
    return [
        pod
        for pod in pods
        if _controller(pod) != "DaemonSet"
        and "kubernetes.io/config.mirror" not in pod["metadata"].get("annotations", {})
        and pod["status"].get("phase") not in ("Succeeded", "Failed")
    ]


def _controller(pod: Object) -> str | None:
    return next(
        (owner["kind"] for owner in pod["metadata"].get("ownerReferences", []) if owner.get("controller")), None
    )


def _name(pod: Object) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"
