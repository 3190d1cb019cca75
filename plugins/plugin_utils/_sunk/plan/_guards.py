"""Changes to an installed Slurm that would lose data, and are refused."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._slurm._record import Record
from ..._base._controller_tools import dotted, parse_version
from ..settings._types import Settings
from ._observe import Observed

REMOVE = "playbooks/sunk_remove.yml"
IN_CLUSTER = "in-cluster NFS"
_OLDEST = {"sunk": (1, 28), "slinky": (1, 29)}
# What cannot change under a running Slurm, and the variables behind it.
_FIXED = {
    "backend": "sunk_backend",
    "namespace": "sunk_namespace",
    "cluster_name": "sunk_cluster_name",
    "database": "The database (sunk_database)",
}


def identity(settings: Settings) -> Record:
    claim = settings["sunk_home_claim"]
    return {
        "backend": settings["sunk_backend"],
        "generation": settings["sunk_generation"],
        "namespace": settings["sunk_namespace"],
        "cluster_name": settings["sunk_cluster_name"],
        "home": settings["sunk_home_nfs"] or (f"the claim {claim}" if claim else IN_CLUSTER),
        "database": "external" if settings["sunk_database"] else "MOCO",
    }


def problems(settings: Settings, seen: Observed) -> Iterator[str]:
    backend, wanted, before = settings["sunk_backend"], identity(settings), seen.installed
    if parse_version(seen.version) < _OLDEST[backend]:
        yield f"The cluster runs Kubernetes {seen.version}, and Slurm needs {dotted(_OLDEST[backend])}. Upgrade it."
    for key, what in _FIXED.items():
        if before and before.get(key) != wanted.get(key):
            yield (
                f'{what} would change from "{before.get(key)}" to "{wanted.get(key)}", which leaves data behind. '
                f"Change it back, or first run {REMOVE}, which keeps that data."
            )
    if restore := before.get("restoring"):
        yield (
            f"The restore of {restore['backup']} was interrupted, and Slurm's data is half replaced. "
            "Run playbooks/sunk_restore.yml again."
        )
    if before.get("backend") == backend:
        yield from _versions(settings, seen)


def _versions(settings: Settings, seen: Observed) -> Iterator[str]:
    release, asked = seen.own_release("slurm"), settings["sunk_chart_version"]
    if not (release and asked):
        return
    old, new = parse_version(release.version), parse_version(asked)
    if old[:1] != new[:1] or seen.record["generation"] != settings["sunk_generation"]:
        yield (
            f'sunk_chart_version is "{asked}", and the cluster runs {release.version}. An upgrade across a major '
            f"version or generation deletes the accounting database. Stay on {old[0]}.x, or ask the vendor for the "
            "migration."
        )
    elif settings["sunk_backend"] == "slinky" and new[:2] < old[:2]:
        yield (
            f'sunk_chart_version is "{asked}", and the cluster runs {release.version}. An older Slurm cannot read '
            "the newer one's state. Remove the variable."
        )
