"""How far Flux has got, in its own words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._base._data import Object
from ...module_utils._kube._api import Api, Ref, collection, ref
from ...module_utils._kube._kubectl import condition
from ...module_utils._kube._stuck import Watch
from ._objects import SYSTEM

SUSPENDED = "is suspended"


class Status(NamedTuple):
    target: Ref
    ready: bool
    message: str
    final: bool = False  # waiting longer would not help
    tenant: str = ""  # for an object on a tenant

    def __str__(self) -> str:
        return f"{self.target}{f' on {self.tenant}' if self.tenant else ''}: {self.message}"


def of(target: Ref, item: Object | None, kind: str = "Ready") -> Status:
    if not item:
        return Status(target, False, "does not exist")
    if item["spec"].get("suspend"):
        return Status(target, False, SUSPENDED, final=True)
    found, generation = condition(item, kind), item["metadata"]["generation"]
    if not found or found.get("observedGeneration", generation) < generation:
        return Status(target, False, "its controller has not reconciled it yet")
    message = f"{found.get('reason')}: {found.get('message') or found['status']}"
    return Status(target, found["status"] == "True", message, final=condition(item, "Stalled").get("status") == "True")


def controller(deployment: Object, pods: list[Object], stuck: Iterable[str] = ()) -> Status:
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    counts = {status.get(key, 0) for key in ("replicas", "updatedReplicas", "availableReplicas")}
    if status.get("observedGeneration", 0) >= deployment["metadata"]["generation"] and counts == {wanted}:
        return Status(ref(deployment), True, "is available")
    selector = deployment["spec"]["selector"]["matchLabels"].items()
    own = [pod for pod in pods if selector <= pod["metadata"].get("labels", {}).items()]
    for cause in stuck:
        if any(f"/{pod['metadata'].get('name')} " in cause for pod in own):
            return Status(ref(deployment), False, f"is not available: {cause}", final=True)
    causes = [condition(deployment, "ReplicaFailure").get("message"), *(text for pod in own for text in _causes(pod))]
    return Status(ref(deployment), False, f"is not available ({next(filter(None, causes), 'no pod is ready')})")


def _causes(pod: Object) -> Iterator[str | None]:
    yield condition(pod, "PodScheduled").get("message")
    for container in pod.get("status", {}).get("containerStatuses") or []:
        if waiting := container["state"].get("waiting"):
            yield ": ".join(waiting[key] for key in ("reason", "message") if waiting.get(key))


def controllers(api: Api, watch: Watch) -> list[Status]:
    deployments, pods = (
        api.items(collection("apps/v1", "Deployment", SYSTEM, "app.kubernetes.io/part-of=flux")),
        api.items(collection("v1", "Pod", SYSTEM)),
    )
    watch.finds(pods)
    return [controller(deployment, pods, watch.causes) for deployment in deployments]


def settled(statuses: list[Status]) -> bool:
    return all(status.ready for status in statuses) or any(status.final and not status.ready for status in statuses)
