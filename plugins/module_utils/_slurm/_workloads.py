"""Waiting for Slurm's workloads."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Callable, TypeVar

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube import _rollout, _stuck
from .._kube._api import Reader, path_of
from ._diagnosis import explained
from ._slurm import Slurm, role_of

T = TypeVar("T")


def node_sets(api: Reader, namespace: str) -> list[Object]:
    """Either operator's."""
    groups = [api.get(f"/apis/{name}") for name in ("slinky.slurm.net", "sunk.coreweave.com")]
    versions = [group["preferredVersion"]["groupVersion"] for group in groups if group]
    return [item for version in versions for item in api.items(f"/apis/{version}/namespaces/{namespace}/nodesets")]


def outdated_pods(slurm: Slurm) -> list[Object]:
    """Slinky's compute pods that are not as their NodeSet now has them, on nodes that are there."""
    if slurm.record["backend"] != "slinky":
        return []
    hashes = {
        each["metadata"]["name"]: each.get("status", {}).get("nodeSetHash")
        for each in node_sets(slurm.api, slurm.namespace)
    }

    def is_outdated(labels: Object) -> bool:
        wanted = hashes.get(labels.get("app.kubernetes.io/instance"))
        return bool(wanted) and labels.get("controller.kubernetes.io/hash") != wanted

    found = [pod for pod in slurm.pods("compute") if is_outdated(pod["metadata"]["labels"])]
    absent = _rollout.absent_nodes(slurm.api) if found else set()
    return [
        pod for pod in found if "deletionTimestamp" not in pod["metadata"] and pod["spec"].get("nodeName") not in absent
    ]


def wait(api: Reader, items: Iterable[Object], timeout: int) -> None:
    paths, watch = [path_of(item) for item in items], _stuck.Watch()

    def pending() -> list[Object]:
        absent = len(_rollout.absent_nodes(api))
        found = [item for item in map(api.get, paths) if item and not _rollout.rolled_out(item, absent)]
        watch.finds(pod for item in found for pod in _rollout.unready_pods(api, item))
        return found

    left = _wait.poll(pending, lambda found: not found or bool(watch.causes), timeout, 1) if paths else []
    if left and watch.causes:
        raise KubemeshError(" ".join(watch.causes[:3]))
    if left:
        causes = "\n".join(f"- {explained(_rollout.why_not_rolled_out(api, item))}" for item in left[:5])
        raise KubemeshError(f"after {timeout} s:\n{causes}")


def _runs_commands(pod: Object) -> bool:
    accounting = pod["metadata"]["name"].startswith("slurm-accounting-")
    return accounting or role_of(pod) in ("login", "controller")


def patiently(api: Reader, namespace: str, command: Callable[[], T], timeout: int) -> T:
    """Repeat a command in Slurm's pods while they start, and no longer than they can."""
    watch, path = _stuck.Watch(), f"/api/v1/namespaces/{namespace}/pods"
    try:
        return _wait.retry(command, timeout, lambda: watch.finds(filter(_runs_commands, api.items(path))))
    except KubemeshError as error:
        raise KubemeshError(" ".join(watch.causes[:3]) or str(error)) from None
