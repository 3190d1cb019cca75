"""The Kubernetes API, on a server: with RKE2's own kubeconfig, and the kubectl that it unpacks."""

from __future__ import annotations

import json
import os

from .._base import _paths, _process
from .._base._data import Object
from .._base._errors import KubemeshError
from . import _api_reader


class Kubectl:
    def __init__(
        self, data_dir: str = _paths.DEFAULT_DATA_DIR, kubeconfig: str | None = None, binary: str | None = None
    ) -> None:
        self.binary = binary or os.path.join(data_dir, "bin", "kubectl")
        self.kubeconfig = kubeconfig or _paths.KUBECONFIG
        self._rke2s_own = not (kubeconfig or binary)

    def attempt(self, *args: str, stdin: str = "", timeout: float = 30) -> _process.Finished:
        # /run is emptied at boot, so looking at a cluster leaves no cache in root's home.
        cache = ["--cache-dir", "/run/kubemesh/kubectl"] if os.geteuid() == 0 else []
        return _process.attempt([self.binary, "--kubeconfig", self.kubeconfig, *cache, *args], timeout, stdin)

    def run(self, *args: str, stdin: str = "", timeout: float = 30) -> str:
        done = self.attempt(*args, stdin=stdin, timeout=timeout)
        if done.rc:
            raise KubemeshError(f"kubectl {' '.join(args[:2])}: {done.complaint}")
        return done.stdout

    def get(self, path: str, timeout: float = 30) -> Object | None:
        """What the API holds at a path, or None. A raw path costs one request and no discovery."""
        # Anew each time, since RKE2 rewrites the file as it starts.
        reader = _api_reader.of(self.kubeconfig) if self._rke2s_own else None
        try:
            return reader.get(path, timeout) if reader else self._get_raw(path, timeout)
        except KubemeshError as error:
            raise KubemeshError(f"cannot read {path.partition('?')[0]} from the API: {error}") from error

    def _get_raw(self, path: str, timeout: float) -> Object | None:
        done = self.attempt("get", "--raw", path, timeout=timeout)
        if done.rc and "(NotFound)" not in done.stderr:
            raise KubemeshError(done.complaint)
        found: Object | None = None if done.rc else json.loads(done.stdout)
        return found

    def items(self, path: str, timeout: float = 30) -> list[Object]:
        """The objects of a collection; none where the cluster does not serve that kind."""
        return list((self.get(path, timeout) or {}).get("items") or [])

    def create(self, body: Object) -> str:
        return self.run("create", "-f", "-", stdin=json.dumps(body))

    def patch(self, kind: str, name: str, patch: Object, namespace: str | None = None) -> None:
        """Merge a patch. Put the resourceVersion in it to lose a race rather than win it."""
        scope = ["--namespace", namespace] if namespace else []
        self.run("patch", kind, name, *scope, "--type=merge", "--patch", json.dumps(patch))


def condition(item: Object, kind: str) -> Object:
    """The status condition of that type; empty when there is none."""
    conditions = item.get("status", {}).get("conditions") or []
    return next((found for found in conditions if found["type"] == kind), {})


def is_ready(item: Object) -> bool:
    """For a pod or a node."""
    return condition(item, "Ready").get("status") == "True" and "deletionTimestamp" not in item["metadata"]


def warnings_about(kubectl: Kubectl, namespace: str, name: str) -> str:
    """The newest warning events about an object, as the tail of a sentence."""
    path = f"/api/v1/namespaces/{namespace}/events?fieldSelector=involvedObject.name={name},type=Warning"
    events = sorted(kubectl.items(path), key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "")
    return "".join(f"; {event.get('reason')}: {event.get('message', '').strip()}" for event in events[-2:])
