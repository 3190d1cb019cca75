"""A cluster's API through a kubeconfig, inside the action: a Secret is then in no task's arguments or result."""

from __future__ import annotations

import json
import os
from typing import Any

from ...module_utils._kube._client import Client, Unreachable
from ._objects import Object, Ref, ref

# Flux takes over the fields of every manager whose name starts with "kubectl", so Git can later remove one of ours.
MANAGER = "kubectl-kubemesh"


class Api:
    def __init__(self, kubeconfig: str, context: str | None) -> None:
        if not os.path.isfile(kubeconfig):
            raise Unreachable(
                f"The kubeconfig {kubeconfig} does not exist. Run site.yml first, or set flux_kubeconfig."
            )
        try:
            self._client = Client(kubeconfig, context)
        except Unreachable as error:
            raise Unreachable(f"{error} Correct flux_kubeconfig or flux_context.") from None
        self.server = self._client.server
        self._plurals: dict[tuple[str, str], str] = {}

    def _request(self, method: str, path: str, what: object, body: Object | None = None, **options: Any) -> Any:
        """The answer, or None for 404."""
        return json.loads(self._client.request(method, path, what, body, **options) or "null")

    def _collection(self, api_version: str, kind: str, namespace: str | None) -> str | None:
        base = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._plurals:
            resources = (self._request("GET", base, f"to list {api_version}") or {}).get("resources", [])
            self._plurals.update({(api_version, r["kind"]): r["name"] for r in resources if "/" not in r["name"]})
        plural = self._plurals.get((api_version, kind))
        return plural and f"{base}/{f'namespaces/{namespace}/' if namespace else ''}{plural}"

    def _on(self, method: str, target: Ref, body: Object | None = None, **options: Any) -> Object | None:
        path = self._collection(target.api_version, target.kind, target.namespace)
        return self._request(method, f"{path}/{target.name}", target, body, **options) if path else None

    def version(self) -> str:
        return str((self._request("GET", "/version", "this kubeconfig") or {}).get("gitVersion", ""))

    def serves(self, api_version: str, kind: str) -> bool:
        return bool(self._collection(api_version, kind, None))

    def get(self, target: Ref) -> Object | None:
        return self._on("GET", target)

    def items(
        self, api_version: str, kind: str, namespace: str | None = None, selector: str | None = None
    ) -> list[Object]:
        path = self._collection(api_version, kind, namespace)
        found = self._request("GET", path, f"to list each {kind}", label_selector=selector) if path else None
        return [{"apiVersion": api_version, "kind": kind, **item} for item in (found or {}).get("items") or []]

    def apply(self, item: Object, dry_run: bool = False) -> Object | None:
        """The object as it then is, or None while its kind or its namespace does not exist."""
        query = [("fieldManager", MANAGER), ("force", "true"), ("fieldValidation", "Strict")]
        query += [("dryRun", "All")] if dry_run else []
        return self._on("PATCH", ref(item), item, query_params=query, content_type="application/apply-patch+yaml")

    def patch(self, target: Ref, change: Object) -> None:
        self._on("PATCH", target, change, content_type="application/merge-patch+json")

    def delete(self, target: Ref) -> None:
        self._on("DELETE", target)
