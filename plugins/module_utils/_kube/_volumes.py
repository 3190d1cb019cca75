"""Volumes whose only copy is on one node."""

from __future__ import annotations

from typing import TypedDict

from .._base._data import Object


class LocalVolume(TypedDict):
    claim: str  # namespace/name
    node: str  # the value of the label that ties it there, which is the node's name or host name
    folder: str  # empty where a driver keeps that to itself


def local(volume: Object) -> LocalVolume | None:
    """Of a PersistentVolume that a claim has, or had."""
    spec = volume["spec"]
    terms = spec.get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", [])
    rules = [rule for term in terms for kind in ("matchExpressions", "matchFields") for rule in term.get(kind, [])]
    own = [rule for rule in rules if rule["key"].endswith(("hostname", "nodename", "node", "metadata.name"))]
    nodes = {value for rule in own if rule["operator"] == "In" for value in rule["values"]}
    if len(nodes) != 1 or "claimRef" not in spec:
        return None
    folder = (spec.get("hostPath") or spec.get("local") or {}).get("path", "")
    return {
        "claim": f"{spec['claimRef']['namespace']}/{spec['claimRef']['name']}",
        "node": nodes.pop(),
        "folder": folder,
    }


def described(volume: LocalVolume) -> str:
    return volume["claim"] + (f" in {volume['folder']}" if volume["folder"] else "")
