"""What users notice when a node that holds a part of Slurm is drained."""

from __future__ import annotations

import json

from .._base._data import Object
from .._kube._api import Reader
from .._kube._drain import NFS_SERVER
from ._slurm import RECORD, role_of

_EFFECTS = {
    "login": "SSH sessions end",
    NFS_SERVER: "/home pauses",
    "controller": "no job starts",
    "slurm-accounting": "accounting pauses",
    "moco-": "accounting pauses",
    "slurm-directory": "nobody can log in",
}


def _effect(pod: Object) -> str | None:
    name = role_of(pod) or pod["metadata"]["name"]
    return next((effect for start, effect in _EFFECTS.items() if name.startswith(start)), None)


def effects(api: Reader) -> dict[str, list[str]]:
    """By node. A record of any format will do, since RKE2's plan must not depend on it."""
    namespace, found = (
        json.loads((api.get(RECORD) or {}).get("data", {}).get("record", "{}")).get("namespace"),
        dict[str, set[str]](),
    )
    for pod in api.items(f"/api/v1/namespaces/{namespace}/pods") if namespace else []:
        if (effect := _effect(pod)) and (node := pod["spec"].get("nodeName")):
            found.setdefault(node, set()).add(effect)
    return {node: sorted(own) for node, own in found.items()}
