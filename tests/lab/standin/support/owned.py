"""What operators share: objects that a custom resource owns."""

from __future__ import annotations

import time
from collections.abc import Callable

from .kube import Kube, owner_reference, resource
from .runtime import Json, log

REAPPLY_SECONDS = 30


class Operator:
    def __init__(self, name: str) -> None:
        self.kube, self._name = Kube.in_pod(), name
        self._applied: dict[str, tuple[Json, float]] = {}
        self._errors: dict[str, str] = {}

    def each(self, path: str, reconcile: Callable[[Operator, Json], None]) -> None:
        """A resource that fails does not hold up the others."""
        for item in self.kube.items(path):
            try:
                reconcile(self, item)
            except OSError as error:
                if self._errors.get(item["metadata"]["uid"]) != str(error):
                    log(f"{item['kind']} {item['metadata']['name']}: {error}", "error")
                    self.kube.event(item, "Warning", "SyncFailed", str(error))
                self._errors[item["metadata"]["uid"]] = str(error)

    def keep(self, *items: Json) -> None:
        """Applies a changed object at once, and the others now and then."""
        for item in items:
            path = self.kube.path_of(item)
            last, at = self._applied.get(path, ({}, 0.0))
            if item != last or time.monotonic() > at + REAPPLY_SECONDS:
                self.kube.apply(item, self._name)
                self._applied[path] = item, time.monotonic()

    def report(self, item: Json, **status: object) -> None:
        if any(item.get("status", {}).get(key) != value for key, value in status.items()):
            self.kube.patch(f"{self.kube.path_of(item)}/status", {"status": status})


def owned(owner: Json, labels: Json, api_version: str, kind: str, name: str, /, **fields: object) -> Json:
    item = resource(api_version, kind, name, owner["metadata"]["namespace"], **fields)
    item["metadata"] |= {"labels": labels, "ownerReferences": [owner_reference(owner)]}
    return item


def listening(port: int) -> Json:
    """A container is Ready from the moment that it listens. Slurm and MariaDB would log every later probe."""
    return {"startupProbe": {"tcpSocket": {"port": port}, "periodSeconds": 1, "failureThreshold": 300}}
