"""Whether workloads have rolled out, and why a pod is not Ready."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Callable, TypeVar

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube import _stuck
from .._kube._api import Reader, path_of, title
from .._kube._kubectl import condition
from ._diagnosis import explained
from ._slurm import Slurm, is_ready, role_of

T = TypeVar("T")

KINDS = ("deployments", "statefulsets", "daemonsets")


def absent_nodes(api: Reader) -> set[str]:
    """No wait includes these."""
    return {node["metadata"]["name"] for node in api.items("/api/v1/nodes") if not is_ready(node)}


def listed(api: Reader, namespace: str) -> list[Object]:
    return [item for kind in KINDS for item in api.items(f"/apis/apps/v1/namespaces/{namespace}/{kind}")]


def of_release(api: Reader, namespace: str, release: str) -> list[Object]:
    def name(item: Object) -> str | None:
        return dict(item["metadata"].get("annotations", {})).get("meta.helm.sh/release-name")

    return [item for item in listed(api, namespace) if name(item) == release]


def node_sets(api: Reader, namespace: str) -> list[Object]:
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


def why_not_ready(api: Reader, pod: Object) -> str:
    status, metadata = pod["status"], pod["metadata"]
    parts = [condition(pod, "PodScheduled").get("message", "")]
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        waiting = container.get("state", {}).get("waiting", {})
        if waiting and waiting.get("reason") not in ("PodInitializing", "ContainerCreating"):
            parts.append(f"{container['name']}: {waiting.get('reason')} {waiting.get('message', '')}".strip())
        if container.get("restartCount") and not container.get("ready"):
            log = log_of(api, pod, container["name"])
            parts.append(f"its log ends: {' | '.join(complaints(log) or log[-3:]) or 'unreadable'}")
    about = f"fieldSelector=involvedObject.name={metadata['name']},type=Warning"
    events = api.items(f"/api/v1/namespaces/{metadata['namespace']}/events?{about}")
    events.sort(key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "")
    parts += [" ".join(event.get("message", "").split()) for event in events[-2:]]
    causes = "; ".join(dict.fromkeys(filter(None, parts)))
    return f"pod {title(pod)} is {status.get('phase')} and not Ready" + (f": {causes}" if causes else "")


def log_of(api: Reader, pod: Object, container: str) -> list[str]:
    """Its last lines; none while it cannot be read."""
    try:
        return (api.text(f"{path_of(pod)}/log?container={container}&tailLines=60") or "").splitlines()
    except KubemeshError:
        return []


def complaints(log: list[str]) -> list[str]:
    """What one of Slurm's programs said before it last gave up. The cause is in the errors before `fatal`."""
    said = [found[0].strip() for line in log if (found := re.search(r"\b(error|fatal): .*", line))]
    last = max((place for place, line in enumerate(said) if line.startswith("fatal")), default=-1)
    return list(dict.fromkeys(said[max(0, last - 5) : last + 1]))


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
    absent = absent_nodes(slurm.api) if found else set()
    return [
        pod for pod in found if "deletionTimestamp" not in pod["metadata"] and pod["spec"].get("nodeName") not in absent
    ]


def unready_pods(api: Reader, item: Object) -> list[Object]:
    metadata = item["metadata"]
    pods = api.items(f"/api/v1/namespaces/{metadata['namespace']}/pods")
    selector = item["spec"].get("selector", {}).get("matchLabels") or {"app.kubernetes.io/instance": metadata["name"]}
    return [pod for pod in pods if selector.items() <= pod["metadata"].get("labels", {}).items() and not is_ready(pod)]


def why_not_rolled_out(api: Reader, item: Object) -> str:
    own = unready_pods(api, item)
    cause = why_not_ready(api, own[0]) if own else condition(item, "ReplicaFailure").get("message", "")
    return f"{item['kind']} {title(item)} is not ready" + (f": {cause}" if cause else "")


def wait(api: Reader, items: Iterable[Object], timeout: int) -> None:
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


def patiently(api: Reader, namespace: str, command: Callable[[], T], timeout: int) -> T:
    """Repeat a command in Slurm's pods while they start, and no longer than they can."""
    watch, path = _stuck.Watch(), f"/api/v1/namespaces/{namespace}/pods"
    try:
        return _wait.retry(command, timeout, lambda: watch.finds(filter(_runs_commands, api.items(path))))
    except KubemeshError as error:
        raise KubemeshError(" ".join(watch.causes[:3]) or str(error)) from None
