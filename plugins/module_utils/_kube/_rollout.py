"""Whether workloads have rolled out, and why a pod is not Ready."""

from __future__ import annotations

import re

from .._base._data import Object
from .._base._errors import KubemeshError
from . import _nodes
from ._api import Reader, path_of, title
from ._kubectl import condition, is_ready

KINDS = ("deployments", "statefulsets", "daemonsets")


def absent_nodes(api: Reader) -> set[str]:
    """No wait includes these."""
    nodes = map(_nodes.summary, api.items("/api/v1/nodes"))
    return {node["name"] for node in nodes if node["maintenance"] or not node["ready"]}


def in_maintenance(api: Reader) -> set[str]:
    return {node["name"] for node in map(_nodes.summary, api.items("/api/v1/nodes")) if node["maintenance"]}


def listed(api: Reader, namespace: str) -> list[Object]:
    return [item for kind in KINDS for item in api.items(f"/apis/apps/v1/namespaces/{namespace}/{kind}")]


def of_release(api: Reader, namespace: str, release: str) -> list[Object]:
    def name(item: Object) -> str | None:
        return dict(item["metadata"].get("annotations", {})).get("meta.helm.sh/release-name")

    return [item for item in listed(api, namespace) if name(item) == release]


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
    """What a program said before it last gave up. The cause is in the errors before `fatal`."""
    said = [found[0].strip() for line in log if (found := re.search(r"\b(error|fatal): .*", line))]
    last = max((place for place, line in enumerate(said) if line.startswith("fatal")), default=-1)
    return list(dict.fromkeys(said[max(0, last - 5) : last + 1]))


def unready_pods(api: Reader, item: Object) -> list[Object]:
    metadata = item["metadata"]
    pods = api.items(f"/api/v1/namespaces/{metadata['namespace']}/pods")
    selector = item["spec"].get("selector", {}).get("matchLabels") or {"app.kubernetes.io/instance": metadata["name"]}
    return [pod for pod in pods if selector.items() <= pod["metadata"].get("labels", {}).items() and not is_ready(pod)]


def why_not_rolled_out(api: Reader, item: Object) -> str:
    own = unready_pods(api, item)
    cause = why_not_ready(api, own[0]) if own else condition(item, "ReplicaFailure").get("message", "")
    return f"{item['kind']} {title(item)} is not ready" + (f": {cause}" if cause else "")
