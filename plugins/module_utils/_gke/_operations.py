"""GKE's operations: a cluster runs one at a time, and each goes on when its caller is gone."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from .._base._data import Object
from .._base._errors import KubemeshError
from ._gcloud import RESUME, Gcloud, GcloudError, deadline, until

_BUSY = re.compile(r"incompatible operation|is currently being created|please wait and try again", re.IGNORECASE)


def _listed(gcloud: Gcloud) -> list[Object]:
    ours = re.compile(rf"/clusters/{re.escape(gcloud.cluster)}(/|$)")
    listed = gcloud.read("container", "operations", "list", f"--location={gcloud.zone}")
    return [operation for operation in listed if ours.search(operation.get("targetLink", ""))]


def _titles(operations: list[Object]) -> list[str]:
    return [f"{each['operationType']} ({each['name']})" for each in operations if each["status"] != "DONE"]


def unfinished(gcloud: Gcloud) -> list[str]:
    return _titles(_listed(gcloud))


def in_progress(gcloud: Gcloud, titles: list[str]) -> KubemeshError:
    return KubemeshError(
        f"An operation is still in progress on cluster {gcloud.cluster} after {gcloud.timeout} s (gke_timeout): "
        f"{', '.join(titles)}. Google goes on with it. Let it end. {RESUME}"
    )


def settle(gcloud: Gcloud, end: float) -> list[Object]:
    """Wait until the cluster has no operation under way, and return its past ones."""
    operations = until(lambda: _listed(gcloud), lambda found: not _titles(found), end)
    if titles := _titles(operations):
        raise in_progress(gcloud, titles)
    return operations


def perform(gcloud: Gcloud, what: str, argv: Sequence[str], kind: str) -> None:
    """With --async: a `clusters delete` that waits also unsets the user's default cluster."""
    end = deadline(gcloud.timeout)
    while True:
        before = {operation["name"] for operation in settle(gcloud, end)}
        try:
            gcloud.finished(*argv, f"--location={gcloud.zone}", "--async")
            break
        except GcloudError as error:
            # GKE starts operations of its own, such as resizing the control plane for a new pool.
            if not _BUSY.search(error.said):
                raise
            if time.monotonic() >= end:
                raise in_progress(gcloud, [error.said]) from None
            time.sleep(1)

    def started() -> list[Object]:
        """By type, since `clusters create` does not print its operation."""
        new = [each for each in _listed(gcloud) if each["name"] not in before]
        return [each for each in new if each["operationType"] == kind] or new

    operations = until(started, lambda found: bool(found) and not _titles(found), end)
    if _titles(operations) or not operations:
        raise in_progress(gcloud, _titles(operations) or [kind])
    for operation in operations:
        if said := operation.get("error", {}).get("message"):
            raise gcloud.failure(f"The step to {what}", said)
