"""Asks Flux to sync now, and believes only what it says after that.

A Ready condition may be from before the last commit. A new password or key changes no generation either.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timezone

from ...module_utils._base._data import Object
from ...module_utils._kube._api import Api, Ref
from . import _git, _status
from ._objects import ROOT_SOURCE, ROOT_SYNC
from ._status import SUSPENDED, Status

REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"
_NO_REPOSITORY = ("repository not found", "does not appear to be a git repository")


class Sync:
    """Each object is asked once, when what it depends on is ready. Without `ask`, nothing is written."""

    def __init__(self, api: Api, ask: bool = True) -> None:
        self.api, self.ask = api, ask
        self._asked: set[Ref] = set()
        self._revision: str | None = None  # None until the source has answered

    def _answered(self, target: Ref, item: Object, now: bool) -> bool:
        if target in self._asked:
            # Whoever has asked since, their answer is as new.
            request = (item["metadata"].get("annotations") or {}).get(REQUESTED_AT)
            return bool(item.get("status", {}).get("lastHandledReconcileAt") == request)
        if now:
            stamp = datetime.now(timezone.utc).isoformat()
            self.api.merge(target.path, {"metadata": {"annotations": {REQUESTED_AT: stamp}}})
            self._asked.add(target)
        return False

    def _status(self, target: Ref, item: Object | None, now: bool) -> tuple[Status, bool]:
        """With whether it is up to date."""
        status = _status.of(target, item)
        if not self.ask or not item or status.message == SUSPENDED or self._answered(target, item, now):
            return status, True
        return Status(target, False, f"{status.message} (it has not synced since this run began)"), False

    def source(self) -> Status:
        item = self.api.get(ROOT_SOURCE.path)
        status = self._status(ROOT_SOURCE, item, now=True)[0]
        status = status._replace(ready=status.ready or status.message == SUSPENDED)
        artifact = (item or {}).get("status", {}).get("artifact") or {}
        self._revision = artifact.get("revision", "") if status.ready else None
        if item and _git.is_ssh(item["spec"]["url"]) and any(text in status.message for text in _NO_REPOSITORY):
            hint = "On a plain SSH server, give the whole path, as in ssh://git@host/home/git/fleet.git."
            return status._replace(message=f"{status.message}. {hint}")
        return status

    def kustomization(self, target: Ref, now: bool = True) -> Status:
        """Call `source` first."""
        item = self.api.get(target.path)
        status, fresh = self._status(target, item, now and self._revision is not None)
        if target == ROOT_SYNC and status.message == SUSPENDED:
            return status._replace(ready=True)
        if target == ROOT_SYNC and fresh and "kustomization path not found" in status.message:
            # Flux has read the repository, which is all that a new one allows.
            return Status(target, True, f"nothing to apply until that folder is pushed ({status.message})")
        applied = (item or {}).get("status", {}).get("lastAppliedRevision")
        if status.ready and self._revision and applied != self._revision:
            return Status(target, False, f"has applied {applied}, and the repository is at {self._revision}")
        return status

    def in_turn(self, targets: Iterable[Ref]) -> list[Status]:
        """Of Kustomizations that each depend on those before."""
        found: list[Status] = []
        for target in targets:
            found.append(self.kustomization(target, now=all(status.ready for status in found)))
        return found
