"""Our own objects and namespaces, against those that the cluster has."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping

from ....module_utils._base._data import Object
from ....module_utils._base._paths import OWNER_LABEL
from ....module_utils._kube._api import path_of, title
from ._observe import Observed

ENFORCE = "pod-security.kubernetes.io/enforce"
LEVELS = ("restricted", "baseline", "privileged")
# Deleting one of these deletes data.
DATA = ("PersistentVolumeClaim", "MySQLCluster")


def is_ours(item: Object) -> bool:
    return bool(OWNER_LABEL.items() <= (item["metadata"].get("labels") or {}).items())


def differing(wanted: Iterable[Object], seen: Observed, problems: list[str]) -> list[Object]:
    found = []
    for item in map(copy.deepcopy, wanted):
        live = seen.get(path_of(item))
        if live and not is_ours(live):
            problems.append(
                f"{item['kind']} {title(item)} exists, and was not created by this collection. Rename or delete it."
            )
        elif live and "deletionTimestamp" in live["metadata"]:
            problems.append(
                f"{item['kind']} {title(item)} is being deleted. Wait until it is gone, or remove its finalizer."
            )
        elif not live or seen.differs(live, item):
            found.append(item)
    return found


def namespaces(levels: Mapping[str, str], slurm: str, seen: Observed, problems: list[str]) -> list[Object]:
    """Those to make or label. Of other people's, only the one that was named for Slurm gets a label."""
    existing, found = {item["metadata"]["name"]: item for item in seen.namespaces}, []
    for name, level in sorted(levels.items()):
        live = existing.get(name)
        ours, has = live is None or is_ours(live), live and live["metadata"].get("labels", {}).get(ENFORCE)
        too_strict = has in LEVELS and LEVELS.index(has) < LEVELS.index(level)
        if live and "deletionTimestamp" in live["metadata"]:
            problems.append(f"The namespace {name} is being deleted. Wait until it is gone.")
        elif too_strict and not ours:
            problems.append(f"The namespace {name} has {ENFORCE}={has}, and its pods need {level}. Change that label.")
        elif too_strict or (not has and (ours or name == slurm)):
            labels = {ENFORCE: level, **(OWNER_LABEL if ours else {})}
            found.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    return found
