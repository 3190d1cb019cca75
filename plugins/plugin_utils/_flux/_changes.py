"""What would change on a cluster, by the API server's own dry run, and then changing it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...module_utils._base import _wait
from ...module_utils._base._errors import KubemeshError
from .._base._errors import some
from ._api import Api
from ._objects import Object, Ref, applied_by, ref


@dataclass
class Changes:
    create: list[Object] = field(default_factory=list, repr=False)
    update: list[Object] = field(default_factory=list, repr=False)
    delete: list[Object] = field(default_factory=list, repr=False)
    left_to_git: dict[Ref, str] = field(default_factory=dict)  # with the Kustomization that applies each

    def __bool__(self) -> bool:
        return bool(self.create or self.update or self.delete)

    def lines(self) -> list[str]:
        groups = {"create": self.create, "update": self.update, "delete": self.delete}
        return [f"{verb}: {some(str(ref(item)) for item in items)}" for verb, items in groups.items() if items]


def _content(item: Object) -> Object:
    """Without what controllers change between two looks."""
    metadata = {key: item["metadata"].get(key) for key in ("labels", "annotations")}
    return {**item, "metadata": metadata, "status": None}


def plan(api: Api, wanted: Iterable[Object], unwanted: Iterable[Object] = ()) -> Changes:
    """Raises when the server would refuse an object, as far as it can tell yet."""
    staying = (item for item in unwanted if not item["metadata"].get("deletionTimestamp"))
    changes = Changes(delete=[item for item in staying if not applied_by(item)])
    for item in wanted:
        live = api.get(ref(item))
        if owner := applied_by(live):
            changes.left_to_git[ref(item)] = owner
            continue
        result = api.apply(item, dry_run=True)
        if not live:
            changes.create.append(item)
        elif not result or _content(result) != _content(live):
            changes.update.append(item)
    return changes


def _rank(item: Object) -> int:
    order = {"Namespace": 0, "CustomResourceDefinition": 1, "Deployment": 3, "GitRepository": 4, "Kustomization": 5}
    return order.get(item["kind"], 2)


def carry_out(api: Api, changes: Changes, timeout: float) -> None:
    for item in sorted([*changes.create, *changes.update], key=_rank):
        _apply(api, item, timeout)
    for item in changes.delete:
        if item.get("spec", {}).get("kubeConfig"):
            # Whatever was done to it since, its deletion must not reach into the tenant.
            api.patch(ref(item), {"spec": {"deletionPolicy": "Orphan", "prune": False}})
        api.delete(ref(item))


def _apply(api: Api, item: Object, timeout: float) -> None:
    def attempt() -> Object | KubemeshError | None:
        try:
            return api.apply(item)
        except KubemeshError as refusal:  # returned, so that it ends the wait
            return refusal

    # A new CRD is served only after a moment.
    outcome = _wait.poll(attempt, lambda seen: seen is not None, timeout, interval=0.25)
    if isinstance(outcome, KubemeshError):
        raise outcome
    if outcome is None:
        raise KubemeshError(f"{ref(item)} cannot be applied: its namespace or its CRD is missing after {timeout} s.")
