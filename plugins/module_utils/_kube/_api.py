"""The Kubernetes API for Slurm's modules: through a kubeconfig, or through RKE2's kubectl on a server."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, Protocol

from .._base._process import Finished
from ._client import Client
from ._kubectl import Kubectl, Object

CONNECTION = {"kubeconfig": {"type": "path", "required": True}, "context": {"type": "str"}}
_PLURALS = {"NetworkPolicy": "networkpolicies", "CiliumNetworkPolicy": "ciliumnetworkpolicies"}
_ERROR_CHANNEL = 3


class Reader(Protocol):
    def get(self, path: str) -> Object | None: ...

    def items(self, path: str) -> list[Object]: ...

    def execute(self, pod: Object, container: str, argv: Sequence[str], timeout: float = 60) -> Finished: ...


def path_of(item: Object) -> str:
    metadata, version = item["metadata"], item["apiVersion"]
    scope = f"/namespaces/{metadata['namespace']}" if metadata.get("namespace") else ""
    plural = _PLURALS.get(item["kind"], f"{item['kind'].lower()}s")
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural}/{metadata['name']}"


def title(item: Object) -> str:
    metadata = item["metadata"]
    return "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))


class ServerApi(Kubectl):
    """Needs only SSH to a server."""

    def execute(self, pod: Object, container: str, argv: Sequence[str], timeout: float = 60) -> Finished:
        where = (pod["metadata"]["name"], "--namespace", pod["metadata"]["namespace"], "--container", container)
        return self.attempt("exec", *where, "--", *argv, timeout=timeout)


class Api:
    """Through a kubeconfig, on the controller."""

    def __init__(self, kubeconfig: str, context: str | None = None) -> None:
        self._client = Client(kubeconfig, context)

    def text(self, path: str, method: str = "GET", body: Object | None = None, **options: Any) -> str | None:
        """The answer, or None when there is nothing at that path."""
        bare, __, query = path.partition("?")
        options["query_params"] = [tuple(pair.split("=", 1)) for pair in query.split("&") if pair]
        return self._client.request(method, bare, f"{method} {bare}", body, method in ("GET", "DELETE"), **options)

    def get(self, path: str, **options: Any) -> Object | None:
        found: Object | None = json.loads(self.text(path, **options) or "null")
        return found

    def items(self, path: str) -> list[Object]:
        """The objects of a collection, each with its kind; none where the cluster does not serve that kind."""
        found = self.get(path) or {}
        kind = {"apiVersion": found.get("apiVersion"), "kind": found.get("kind", "").removesuffix("List")}
        return [{**kind, **item} for item in found.get("items") or []]

    def names(self, path: str) -> list[Object]:
        """The metadata alone, for collections of large objects."""
        accept = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
        return [item["metadata"] for item in (self.get(path, header_params=accept) or {}).get("items") or []]

    def apply(self, item: Object) -> None:
        path = f"{path_of(item)}?fieldManager=kubemesh&force=true"
        self.text(path, "PATCH", item, content_type="application/apply-patch+yaml")

    def merge(self, path: str, patch: Object) -> None:
        self.text(f"{path}?fieldManager=kubemesh-patch", "PATCH", patch, content_type="application/merge-patch+json")

    def delete(self, path: str) -> bool:
        return self.text(path, "DELETE") is not None

    def execute(self, pod: Object, container: str, argv: Sequence[str], timeout: float = 60) -> Finished:
        """A failure to get into the pod has the status 255, and a timeout 124."""
        from kubernetes import client, stream

        call = client.CoreV1Api(self._client.raw).connect_get_namespaced_pod_exec
        where = {"name": pod["metadata"]["name"], "namespace": pod["metadata"]["namespace"], "container": container}
        try:
            socket = stream.stream(call, **where, command=list(argv), stdout=True, stderr=True, _preload_content=False)
            socket.run_forever(timeout=timeout)
            if socket.is_open():
                socket.close()
                return Finished(124, "", f"{argv[0]} gave no answer within {timeout:.0f} s")
            stdout, stderr, status = (socket.read_channel(channel) or "" for channel in (1, 2, _ERROR_CHANNEL))
        except Exception as error:  # the client wraps, or does not wrap, whatever the socket raises
            return Finished(255, "", f"cannot run a command in {title(pod)}: {getattr(error, 'reason', error)}")
        outcome = json.loads(status or '{"message": "the connection was lost"}')
        if outcome.get("status") == "Success":
            return Finished(0, stdout, stderr)
        if outcome.get("reason") == "NonZeroExitCode":
            return Finished(int(outcome["details"]["causes"][0]["message"]), stdout, stderr)
        return Finished(255, stdout, f"cannot run a command in {title(pod)}: {outcome.get('message')}")
