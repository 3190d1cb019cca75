"""The Kubernetes objects that connect Flux to a repository."""

from __future__ import annotations

import base64
import copy
from collections.abc import Mapping
from typing import Any

from ...module_utils._base._data import Object
from ...module_utils._base._paths import OWNER_LABEL
from ...module_utils._kube._api import Ref
from ._settings import Settings

# The namespace, and the name of the root GitRepository and Kustomization, as `flux bootstrap` has them.
SYSTEM = "flux-system"
GIT_SECRET, SOPS_SECRET = "flux-git", "flux-sops"
KUSTOMIZE_API, SOURCE_API = "kustomize.toolkit.fluxcd.io/v1", "source.toolkit.fluxcd.io/v1"
CRD_API, CRD = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
APPLIED_BY = ("kustomize.toolkit.fluxcd.io/namespace", "kustomize.toolkit.fluxcd.io/name")
DECRYPTION = {"provider": "sops", "secretRef": {"name": SOPS_SECRET}}


ROOT_SOURCE = Ref(SOURCE_API, "GitRepository", SYSTEM, SYSTEM)
ROOT_SYNC = Ref(KUSTOMIZE_API, "Kustomization", SYSTEM, SYSTEM)


def labels(item: Object | None) -> dict[str, str]:
    return (item or {}).get("metadata", {}).get("labels") or {}


def is_ours(item: Object | None) -> bool:
    return OWNER_LABEL.items() <= labels(item).items()


def applied_by(item: Object | None) -> str | None:
    """The Kustomization that applies a live object from Git. Such an object is never changed from here."""
    found = [labels(item).get(key) for key in APPLIED_BY]
    return f"{found[0]}/{found[1]}" if all(found) else None


def owned(item: Object, **more_labels: str) -> Object:
    marked = copy.deepcopy(item)
    metadata = marked["metadata"]
    metadata["labels"] = {**labels(item), **OWNER_LABEL, **more_labels}
    metadata["annotations"] = {**(metadata.get("annotations") or {}), "kubemesh.cluster/format": "1"}
    return marked


def new(target: Ref, **fields: Any) -> Object:
    return owned({**target.stub, **fields})


def unprunable(item: Object) -> Object:
    """Flux does not delete it when it leaves Git."""
    marked = owned(item)
    marked["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] = "disabled"
    return marked


def namespace(name: str) -> Object:
    # With it would go every Cluster in it, and with those their machines.
    return unprunable(Ref("v1", "Namespace", name).stub)


def secret(name: str, place: str, data: Mapping[str, str], kind: str = "Opaque") -> Object:
    # Not stringData, from which a server-side apply cannot remove a key.
    encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
    item = new(Ref("v1", "Secret", name, place), type=kind, data=encoded)
    return owned(item, **{"reconcile.fluxcd.io/watch": "Enabled"})


def kustomization(name: str, place: str, path: str, **spec: Any) -> Object:
    source = {"kind": ROOT_SOURCE.kind, "name": SYSTEM, "namespace": SYSTEM}
    common = {"interval": "10m", "retryInterval": "30s", "timeout": "5m", "sourceRef": source}
    return new(Ref(KUSTOMIZE_API, "Kustomization", name, place), spec={**common, "path": f"./{path}", **spec})


def decryption(settings: Settings) -> Object:
    return {"decryption": DECRYPTION} if settings.sops_keys else {}


def secrets(settings: Settings) -> list[Object]:
    found = [secret(GIT_SECRET, SYSTEM, settings.credential)] if settings.credential else []
    if settings.sops_keys:
        found.append(secret(SOPS_SECRET, SYSTEM, settings.sops_keys))
    return found


def sync(settings: Settings) -> list[Object]:
    source = {"url": settings["flux_git_url"], "ref": {"branch": settings["flux_git_branch"]}, "interval": "1m"}
    if settings.credential:
        source["secretRef"] = {"name": GIT_SECRET}
    # Orphan: whoever deletes this one object has not asked to empty the cluster.
    policy = {"prune": True, "deletionPolicy": "Orphan", **decryption(settings)}
    return [new(ROOT_SOURCE, spec=source), kustomization(SYSTEM, SYSTEM, settings["flux_git_path"], **policy)]
