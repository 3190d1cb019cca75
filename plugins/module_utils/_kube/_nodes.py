"""Node objects: a summary for the plan, readiness, and the labels and taints that we own."""

from __future__ import annotations

import calendar
import contextlib
import json
import time
from typing import TypedDict

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from . import _helm_charts
from ._kubectl import Kubectl, condition

MANAGED = "kubemesh.cluster/managed"
CORDONED = "kubemesh.cluster/cordoned"
MAINTENANCE = "kubemesh.cluster/maintenance"
FORMAT = 1
UNCORDON = {"metadata": {"annotations": {CORDONED: None}}, "spec": {"unschedulable": None}}


class Node(TypedDict):
    name: str
    ready: bool
    why_not_ready: str
    version: str
    addresses: list[str]
    labels: dict[str, str]
    taints: list[Object]
    managed: str | None  # our record of the labels and taints that we set
    unschedulable: bool
    cordoned_by_us: bool
    maintenance: str | None  # our record of it
    allocatable: dict[str, str]


class Metadata(TypedDict):
    """What a node is to have."""

    host: str
    name: str
    labels: dict[str, str]
    taints: list[Object]
    registered_taints: list[str]
    uncordon: bool


def summary(node: Object) -> Node:
    metadata, spec, status = node["metadata"], node.get("spec", {}), node.get("status", {})
    annotations = metadata.get("annotations", {})
    ready = condition(node, "Ready")
    return {
        "name": metadata["name"],
        "ready": ready.get("status") == "True",
        "why_not_ready": ready.get("message") or "the kubelet has not reported yet",
        "version": status.get("nodeInfo", {}).get("kubeletVersion", ""),
        "addresses": [entry["address"] for entry in status.get("addresses", []) if entry["type"] == "InternalIP"],
        "labels": metadata.get("labels", {}),
        "taints": spec.get("taints", []),
        "managed": annotations.get(MANAGED),
        "unschedulable": bool(spec.get("unschedulable")),
        "cordoned_by_us": CORDONED in annotations,
        "maintenance": annotations.get(MAINTENANCE),
        "allocatable": status.get("allocatable", {}),
    }


def fetch(kubectl: Kubectl, name: str) -> Object:
    node = kubectl.get(f"/api/v1/nodes/{name}")
    if node is None:
        raise KubemeshError(f"the node {name} has not registered")
    return node


def wait_until_back(kubectl: Kubectl, name: str, since: int, timeout: int) -> None:
    """Wait for Ready from a kubelet that has been heard since `since`: the condition alone outlives a restart."""

    def problems() -> list[str]:
        node = summary(fetch(kubectl, name))
        lease = kubectl.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}") or {}
        if parse_time(lease.get("spec", {}).get("renewTime")) < since:
            return ["its kubelet has not reached the API since the restart"]
        return [] if node["ready"] else [node["why_not_ready"]]

    network = _helm_charts.network_watch(kubectl)
    for problem in _wait.until_clear(problems, timeout, 1, lambda: network.gives_up([name])):
        cause = f": {network.causes[0]}" if network.causes else f" after {timeout} s: {problem}"
        raise KubemeshError(f"the node {name} is not Ready{cause}")


def parse_time(text: str | None) -> int:
    return calendar.timegm(time.strptime(text[:19], "%Y-%m-%dT%H:%M:%S")) if text else 0


def taint_id(taint: Object) -> str:
    return f"{taint['key']}:{taint['effect']}"


def _record(node: Node) -> Object:
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        owned: Object = json.loads(node["managed"] or "{}")
        if owned.get("format", FORMAT) > FORMAT:
            raise KubemeshError(f"{MANAGED} on {node['name']} is from a newer kubemesh.cluster. Use that one.")
        if all(isinstance(item, str) for item in owned.get("labels", []) + owned.get("taints", [])):
            return owned
    raise KubemeshError(f"the annotation {MANAGED} on {node['name']} is damaged. Remove it with `kubectl annotate`.")


def metadata_patch(node: Node, labels: dict[str, str], taints: list[Object], registered_taints: list[str]) -> Object:
    """The merge patch that gives a node these labels and taints, and drops only those that we set before.

    `registered_taints` are ids from our earlier config.yaml: the kubelet set them, perhaps before we could note it.
    """
    owned = _record(node)
    changes: dict[str, str | None] = {key: None for key in owned.get("labels", []) if key in node["labels"]}
    changes.update(labels)
    changes = {key: value for key, value in changes.items() if node["labels"].get(key) != value}

    wanted = {taint_id(taint): taint for taint in taints}
    ours = {*owned.get("taints", []), *registered_taints, *wanted}
    present = {taint_id(taint): taint.get("value", "") for taint in node["taints"] if taint_id(taint) in ours}
    record = {"format": FORMAT, "labels": sorted(labels), "taints": sorted(wanted)} if labels or taints else {}

    patch: Object = {"metadata": {"labels": changes}} if changes else {}
    if record != owned:
        patch.setdefault("metadata", {})["annotations"] = {MANAGED: json.dumps(record) if record else None}
    if present != {key: taint.get("value", "") for key, taint in wanted.items()}:
        patch["spec"] = {"taints": [taint for taint in node["taints"] if taint_id(taint) not in ours] + taints}
    return patch


def reconcile(kubectl: Kubectl, nodes: list[Metadata], timeout: int) -> tuple[list[str], dict[str, str]]:
    """Patch each node once it has registered. Returns those that changed, and why any could not be patched."""
    pending = {node["name"]: node for node in nodes}
    changed: list[str] = []

    def attempt() -> dict[str, str]:
        problems = {}
        for name in list(pending):
            try:
                changed.extend([name] if _patch(kubectl, pending[name]) else [])
                del pending[name]
            except KubemeshError as error:
                problems[name] = f"its labels and taints are not set: {error}"
        return problems

    return changed, _wait.poll(attempt, lambda problems: not problems, timeout)


def _patch(kubectl: Kubectl, wanted: Metadata) -> bool:
    node = fetch(kubectl, wanted["name"])
    patch = metadata_patch(summary(node), wanted["labels"], wanted["taints"], wanted["registered_taints"])
    if wanted["uncordon"] and CORDONED in node["metadata"].get("annotations", {}):
        kubectl.patch("node", wanted["name"], UNCORDON)
        _patch(kubectl, wanted)
        return True
    if "spec" in patch:  # taints are one list, and controllers edit it too
        patch.setdefault("metadata", {})["resourceVersion"] = node["metadata"]["resourceVersion"]
    if patch:
        kubectl.patch("node", wanted["name"], patch)
    return bool(patch)
