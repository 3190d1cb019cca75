"""Whether workloads have rolled out, and why a pod is not Ready."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Callable, TypeVar

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube import _stuck
from .._kube._api import Api, path_of, title
from .._kube._kubectl import condition
from ._diagnosis import explained
from ._slurm import is_ready, role_of

T = TypeVar("T")

KINDS = ("deployments", "statefulsets", "daemonsets")


def absent_nodes(api: Api) -> set[str]:
    """No wait includes these."""
    return {node["metadata"]["name"] for node in api.items("/api/v1/nodes") if not is_ready(node)}


def listed(api: Api, namespace: str) -> list[Object]:
    return [item for kind in KINDS for item in api.items(f"/apis/apps/v1/namespaces/{namespace}/{kind}")]


def of_release(api: Api, namespace: str, release: str) -> list[Object]:
    def name(item: Object) -> str | None:
        return dict(item["metadata"].get("annotations", {})).get("meta.helm.sh/release-name")

    return [item for item in listed(api, namespace) if name(item) == release]


def node_sets(api: Api, namespace: str) -> list[Object]:
    """Either operator's."""
    groups = [api.get(f"/apis/{name}") for name in ("slinky.slurm.net", "sunk.coreweave.com")]
    versions = [group["preferredVersion"]["groupVersion"] for group in groups if group]
    return [item for version in versions for item in api.items(f"/apis/{version}/namespaces/{namespace}/nodesets")]


def _has_replaced_its_pods(node_set: Object, absent: int) -> bool:
    """As far as its status tells. Whether they work is for Slurm to say."""
    status, generation = node_set.get("status", {}), node_set["metadata"]["generation"]
    updated = status.get("updatedReplicas", status.get("updatedNumberScheduled", 0))
    total = status.get("replicas", status.get("currentNumberScheduled", 0))
    return bool(status.get("observedGeneration", generation) >= generation and updated >= total - absent)


def rolled_out(item: Object, absent: int = 0) -> bool:
    status, kind = item.get("status", {}), item["kind"]
    if kind == "MySQLCluster":
        return condition(item, "Available").get("status") == "True"
    if kind == "NodeSet":
        return _has_replaced_its_pods(item, absent)
    if kind == "CronJob":
        return True
    if status.get("observedGeneration", 0) < item["metadata"]["generation"]:
        return False
    if kind == "DaemonSet":
        done = min(status.get("updatedNumberScheduled", 0), status.get("numberReady", 0))
        return bool(done >= status["desiredNumberScheduled"] - absent)
    wanted = item["spec"].get("replicas", 1)
    by_hand = item["spec"].get("updateStrategy", {}).get("type") == "OnDelete"
    updated = by_hand or status.get("updatedReplicas", 0) >= max(wanted, status.get("replicas", 0))
    return bool(updated and status.get("readyReplicas", 0) >= wanted)


def why_not_ready(api: Api, pod: Object) -> str:
    status, metadata = pod["status"], pod["metadata"]
    parts = [condition(pod, "PodScheduled").get("message", "")]
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        waiting = container.get("state", {}).get("waiting", {})
        if waiting and waiting.get("reason") not in ("PodInitializing", "ContainerCreating"):
            parts.append(f"{container['name']}: {waiting.get('reason')} {waiting.get('message', '')}".strip())
        if container.get("restartCount") and not container.get("ready"):
            parts.append(f"its log ends: {_log(api, pod, container['name'])}")
    about = f"fieldSelector=involvedObject.name={metadata['name']},type=Warning"
    events = api.items(f"/api/v1/namespaces/{metadata['namespace']}/events?{about}")
    events.sort(key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "")
    parts += [" ".join(event.get("message", "").split()) for event in events[-2:]]
    causes = "; ".join(dict.fromkeys(filter(None, parts)))
    return f"pod {title(pod)} is {status.get('phase')} and not Ready" + (f": {causes}" if causes else "")


def _log(api: Api, pod: Object, container: str) -> str:
    try:
        return " | ".join((api.text(f"{path_of(pod)}/log?container={container}&tailLines=3") or "").splitlines())
    except KubemeshError:
        return "unreadable"


def unready_pods(api: Api, item: Object) -> list[Object]:
    metadata = item["metadata"]
    pods = api.items(f"/api/v1/namespaces/{metadata['namespace']}/pods")
    selector = item["spec"].get("selector", {}).get("matchLabels") or {"app.kubernetes.io/instance": metadata["name"]}
    return [pod for pod in pods if selector.items() <= pod["metadata"].get("labels", {}).items() and not is_ready(pod)]


def why_not_rolled_out(api: Api, item: Object) -> str:
    own = unready_pods(api, item)
    cause = why_not_ready(api, own[0]) if own else condition(item, "ReplicaFailure").get("message", "")
    return f"{item['kind']} {title(item)} is not ready" + (f": {cause}" if cause else "")


def wait(api: Api, items: Iterable[Object], timeout: int) -> None:
    paths, watch = [path_of(item) for item in items], _stuck.Watch()

    def pending() -> list[Object]:
        absent = len(absent_nodes(api))
        found = [item for item in map(api.get, paths) if item and not rolled_out(item, absent)]
        watch.finds(pod for item in found for pod in unready_pods(api, item))
        return found

    left = _wait.poll(pending, lambda found: not found or bool(watch.causes), timeout, 1) if paths else []
    if left and watch.causes:
        raise KubemeshError(" ".join(watch.causes[:3]))
    if left:
        causes = "\n".join(f"- {explained(why_not_rolled_out(api, item))}" for item in left[:5])
        raise KubemeshError(f"after {timeout} s:\n{causes}")


def _runs_commands(pod: Object) -> bool:
    accounting = pod["metadata"]["name"].startswith("slurm-accounting-")
    return accounting or role_of(pod) in ("login", "controller")


def patiently(api: Api, namespace: str, command: Callable[[], T], timeout: int) -> T:
    """Repeat a command in Slurm's pods while they start, and no longer than they can."""
    watch, path = _stuck.Watch(), f"/api/v1/namespaces/{namespace}/pods"
    try:
        return _wait.retry(command, timeout, lambda: watch.finds(filter(_runs_commands, api.items(path))))
    except KubemeshError as error:
        raise KubemeshError(" ".join(watch.causes[:3]) or str(error)) from None
