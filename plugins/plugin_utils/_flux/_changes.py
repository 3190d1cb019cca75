"""What would change on a cluster. The role's tasks change it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from ...module_utils._base._data import Object
from ...module_utils._kube._api import Api, Ref, path_of, ref
from .._base._errors import some
from .._base.kube import _access, _differences
from .._base.kube._access import Access, ModuleAccess
from ._objects import APPLIED_BY, applied_by

# Flux takes over the fields of every manager whose name starts with "kubectl", so Git can later remove one of ours.
MANAGER = "kubectl-kubemesh"


class Work(TypedDict):
    """For the role's tasks. Holds secrets."""

    cluster: ModuleAccess
    manager: str
    timeout: int
    wanted: list[Object]  # in the order to apply them
    patches: list[Object]
    unwanted: list[Object]


@dataclass
class Changes:
    create: list[Object] = field(default_factory=list, repr=False)
    update: list[Object] = field(default_factory=list, repr=False)
    delete: list[Object] = field(default_factory=list, repr=False)
    patch: list[Object] = field(default_factory=list, repr=False)  # removes fields that others have set
    left_to_git: dict[Ref, str] = field(default_factory=dict)  # with the Kustomization that applies each

    def __bool__(self) -> bool:
        return bool(self.create or self.update or self.delete or self.patch)

    def lines(self) -> list[str]:
        updated = list({ref(item): item for item in (*self.update, *self.patch)}.values())
        groups = {"create": self.create, "update": updated, "delete": self.delete}
        return [f"{verb}: {some(str(ref(item)) for item in items)}" for verb, items in groups.items() if items]


def plan(
    api: Api,
    wanted: Iterable[Object],
    unwanted: Iterable[Object] = (),
    owner_of: Callable[[Object | None], str | None] = applied_by,
) -> Changes:
    """Raises when the server would refuse an object, as far as it can tell yet."""
    staying = (item for item in unwanted if not item["metadata"].get("deletionTimestamp"))
    changes = Changes(delete=[item for item in staying if not applied_by(item)])
    for item in wanted:
        live = api.get(path_of(item))
        if owner := owner_of(live):
            changes.left_to_git[ref(item)] = owner
            continue
        if applied_by(live):
            stub = ref(item).stub
            changes.patch.append({**stub, "metadata": {**stub["metadata"], "labels": dict.fromkeys(APPLIED_BY)}})
        if _differences.differs(api, live, item):
            (changes.update if live else changes.create).append(item)
    return changes


def work(changes: Changes, access: Access, timeout: int) -> Work:
    order = {"Namespace": 0, "Deployment": 2, "GitRepository": 3, "Kustomization": 4}
    reaching = [item for item in changes.delete if item.get("spec", {}).get("kubeConfig")]
    # Whatever was done to them since, their deletion must not reach into a tenant.
    detached = [{**ref(item).stub, "spec": {"deletionPolicy": "Orphan", "prune": False}} for item in reaching]
    return {
        "cluster": _access.for_modules(access),
        "manager": MANAGER,
        "timeout": timeout,
        "wanted": sorted([*changes.create, *changes.update], key=lambda item: order.get(item["kind"], 1)),
        "patches": [*changes.patch, *detached],
        "unwanted": [ref(item).stub for item in changes.delete],
    }
