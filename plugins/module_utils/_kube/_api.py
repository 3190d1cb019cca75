"""The controller's one client of a cluster's API, and as much of the same through RKE2's kubectl on a server."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import IO, Any, NamedTuple, Protocol

from .._base._data import Object
from .._base._process import Finished
from . import _exec
from ._client import Client
from ._kubectl import Kubectl

CONNECTION = {"kubeconfig": {"type": "path", "required": True}, "context": {"type": "str"}}

MANAGER = "kubemesh"
_APPLY = "application/apply-patch+yaml"


class Reader(Protocol):
    def get(self, path: str) -> Object | None: ...

    def items(self, path: str) -> list[Object]: ...

    def text(self, path: str) -> str | None: ...

    def execute(self, pod: Object, container: str, argv: Sequence[str], timeout: float = 60) -> Finished: ...


class Ref(NamedTuple):
    api_version: str
    kind: str
    name: str
    namespace: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {f'{self.namespace}/' if self.namespace else ''}{self.name}"

    @property
    def path(self) -> str:
        return f"{collection(self.api_version, self.kind, self.namespace)}/{self.name}"

    @property
    def stub(self) -> Object:
        """Just enough of the object to name it."""
        metadata = {"name": self.name, **({"namespace": self.namespace} if self.namespace else {})}
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}


def ref(item: Object) -> Ref:
    return Ref(item["apiVersion"], item["kind"], item["metadata"]["name"], item["metadata"].get("namespace"))


def collection(api_version: str, kind: str, namespace: str | None = None, selector: str | None = None) -> str:
    """Its path. Kinds take their plurals as in English."""
    name = kind.lower()
    plural = f"{name}es" if name.endswith(("s", "x", "ch", "sh")) else re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s"
    scope = f"/namespaces/{namespace}" if namespace else ""
    query = f"?labelSelector={selector}" if selector else ""
    return f"/{'apis' if '/' in api_version else 'api'}/{api_version}{scope}/{plural}{query}"


def path_of(item: Object) -> str:
    return ref(item).path


def title(item: Object) -> str:
    metadata = item["metadata"]
    return "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))


def _items(found: Object | None) -> list[Object]:
    """Of a collection, each with its kind."""
    listed = found or {}
    kind = {"apiVersion": listed.get("apiVersion"), "kind": listed.get("kind", "").removesuffix("List")}
    return [{**kind, **item} for item in listed.get("items") or []]


class ServerApi(Kubectl):
    """Needs only SSH to a server."""

    def items(self, path: str, timeout: float = 30) -> list[Object]:
        return _items(self.get(path, timeout))

    def text(self, path: str) -> str | None:
        return self.run("get", "--raw", path)

    def execute(self, pod: Object, container: str, argv: Sequence[str], timeout: float = 60) -> Finished:
        where = (pod["metadata"]["name"], "--namespace", pod["metadata"]["namespace"], "--container", container)
        return self.attempt("exec", *where, "--", *argv, timeout=timeout)


class Api:
    """Through a kubeconfig, on the controller."""

    def __init__(self, kubeconfig: str, context: str | None = None, manager: str = MANAGER) -> None:
        self._client, self.manager = Client(kubeconfig, context), manager
        self.server = self._client.server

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
        return _items(self.get(path))

    def names(self, path: str) -> list[Object]:
        """The metadata alone, for collections of large objects."""
        accept = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
        return [item["metadata"] for item in (self.get(path, header_params=accept) or {}).get("items") or []]

    def version(self) -> str:
        return str((self.get("/version") or {}).get("gitVersion", ""))

    def serves(self, api_version: str, kind: str) -> bool:
        return self.get(f"{collection(api_version, kind)}?limit=1") is not None

    def apply(self, item: Object) -> None:
        path = f"{path_of(item)}?fieldManager={self.manager}&force=true"
        self.text(path, "PATCH", item, content_type=_APPLY)

    def try_out(self, item: Object) -> Object | None:
        """The object as applying would leave it, or None while its kind or its namespace does not exist."""
        query = [("fieldManager", self.manager), ("force", "true"), ("fieldValidation", "Strict"), ("dryRun", "All")]
        answer = self._client.request("PATCH", path_of(item), ref(item), item, query_params=query, content_type=_APPLY)
        found: Object | None = json.loads(answer or "null")
        return found

    def merge(self, path: str, patch: Object, strategic: bool = False) -> None:
        """A strategic patch merges the lists of built-in kinds by name."""
        kind = f"application/{'strategic-' * strategic}merge-patch+json"
        self.text(f"{path}?fieldManager=kubemesh-patch", "PATCH", patch, content_type=kind)

    def delete(self, path: str) -> bool:
        return self.text(path, "DELETE") is not None

    def execute(
        self,
        pod: Object,
        container: str,
        argv: Sequence[str],
        timeout: float = 60,
        source: IO[bytes] | None = None,
        sink: IO[bytes] | None = None,
    ) -> Finished:
        """A failure to get into the pod has the status 255, and a timeout 124.

        The command reads `source`, and is not told where that ends. With a `sink`, its output goes there.
        """
        where = {"name": pod["metadata"]["name"], "namespace": pod["metadata"]["namespace"], "container": container}
        return _exec.run(self._client.raw, where, argv, timeout, source, sink)
