"""SUNK's lock taint: which workloads a job would evict, and giving them the toleration."""

from __future__ import annotations

import fnmatch
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .._base import _wait
from .._base._data import Object
from .._kube._api import Api, path_of, title
from ._slurm import role_of

KEY = "sunk.coreweave.com/lock"
TAINT = {"key": KEY, "value": "true", "effect": "NoExecute"}
TOLERATION = {"key": KEY, "operator": "Exists", "effect": "NoExecute"}

# Each collection, and where its objects keep the pod's spec.
_TEMPLATE = ("spec", "template", "spec")
_KINDS = {
    "Deployment": ("/apis/apps/v1/deployments", _TEMPLATE),
    "StatefulSet": ("/apis/apps/v1/statefulsets", _TEMPLATE),
    "DaemonSet": ("/apis/apps/v1/daemonsets", _TEMPLATE),
    "CronJob": ("/apis/batch/v1/cronjobs", ("spec", "jobTemplate", *_TEMPLATE)),
    "MySQLCluster": ("/apis/moco.cybozu.com/v1beta2/mysqlclusters", ("spec", "podTemplate", "spec")),
    "Pod": ("/api/v1/pods?fieldSelector=status.phase!=Succeeded,status.phase!=Failed", ("spec",)),
}
# Without these, exec, logs, webhooks and names stop working.
_FIRST = ("konnectivity", "dns")
# For a manager that takes the change back to do so.
SETTLE = 3


class Exposed(NamedTuple):
    item: Object
    nodes: list[str]
    # The kind of the controller that would undo a patch, or "Pod" for a pod, which a patch would not outlive.
    owner: str

    @property
    def summary(self) -> dict[str, Any]:
        metadata = self.item["metadata"]
        where = {"namespace": metadata["namespace"], "name": metadata["name"], "nodes": self.nodes}
        return {"kind": self.item["kind"], **where, "patchable": not self.owner}


def tolerates(tolerations: Iterable[Object] | None, taint: Object) -> bool:
    """For good: a toleration with a time limit only delays the eviction."""
    return any(
        each.get("effect") in (None, "", taint["effect"])
        and each.get("tolerationSeconds") is None
        and (
            each.get("key") in (None, "", taint["key"])
            if each.get("operator") == "Exists"
            else (each.get("key"), each.get("value") or "") == (taint["key"], taint.get("value") or "")
        )
        for each in tolerations or []
    )


def lasting_taints(node: Object) -> list[Object]:
    """Those that keep pods off, less the lock and the ones that follow a node's condition."""
    passing = (KEY, "node.kubernetes.io/", "node.cloudprovider.", "node.cilium.io/", "DeletionCandidate", "ToBeDeleted")
    taints = node["spec"].get("taints") or []
    return [taint for taint in taints if taint["effect"] != "PreferNoSchedule" and not taint["key"].startswith(passing)]


def _holds(rule: Object, facts: dict[str, str]) -> bool:
    value, listed, operator = facts.get(rule["key"]), rule.get("values") or [], rule["operator"]
    if operator in ("Gt", "Lt"):
        return (value or "").isdigit() and (int(value or 0) - int(listed[0])) * (1 if operator == "Gt" else -1) > 0
    found = value in listed if operator in ("In", "NotIn") else value is not None
    return found == (operator in ("In", "Exists"))


def can_run(spec: Object, node: Object) -> bool:
    name, labels = node["metadata"]["name"], node["metadata"].get("labels", {})
    if spec.get("nodeName"):
        return bool(spec["nodeName"] == name)
    affinity = (spec.get("affinity") or {}).get("nodeAffinity") or {}
    terms = (affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or {}).get("nodeSelectorTerms") or [{}]
    return (
        (spec.get("nodeSelector") or {}).items() <= labels.items()
        and all(tolerates(spec.get("tolerations"), taint) for taint in lasting_taints(node))
        and any(
            all(_holds(rule, labels) for rule in term.get("matchExpressions") or [])
            and all(_holds(rule, {"metadata.name": name}) for rule in term.get("matchFields") or [])
            for term in terms
        )
    )


def _spec(item: Object) -> Object:
    for key in _KINDS[item["kind"]][1]:
        item = item.get(key) or {}
    return item


def _controller(item: Object) -> str:
    return next((o["kind"] for o in item["metadata"].get("ownerReferences") or [] if o.get("controller")), "")


def exposed(items: Iterable[Object], nodes: Sequence[Object]) -> Iterator[Exposed]:
    """By where each may be scheduled, since the taint is there only while a job runs."""
    for item in items:
        spec, owner, is_pod = _spec(item), _controller(item), item["kind"] == "Pod"
        if owner in ("ReplicaSet", "MySQLCluster", *(_KINDS if is_pod else ())) or (
            is_pod and role_of(item) == "compute"
        ):
            continue  # judged by its controller
        if not tolerates(spec.get("tolerations"), TAINT):
            names = [node["metadata"]["name"] for node in nodes if can_run(spec, node)]
            if names:
                yield Exposed(item, names, owner or ("Pod" if is_pod else ""))


def workloads(api: Api) -> list[Object]:
    return [item for path, __ in _KINDS.values() for item in api.items(path)]


def audit(api: Api, nodes: Sequence[Object]) -> list[Exposed]:
    return ordered(exposed(workloads(api), nodes))


def ordered(found: Iterable[Exposed]) -> list[Exposed]:
    return sorted(found, key=lambda each: (not any(word in title(each.item) for word in _FIRST), title(each.item)))


def chosen(found: Exposed, patterns: Iterable[str]) -> bool:
    return not found.owner and any(fnmatch.fnmatchcase(title(found.item), pattern) for pattern in patterns)


def _append(api: Api, item: Object) -> None:
    """A patch replaces the whole list. The resourceVersion makes it lose a race with another writer."""
    live = api.get(path_of(item))
    if live and not tolerates(_spec(live).get("tolerations"), TAINT):
        patch: Object = {"tolerations": [*(_spec(live).get("tolerations") or []), TOLERATION]}
        for key in reversed(_KINDS[item["kind"]][1]):
            patch = {key: patch}
        api.merge(path_of(item), {**patch, "metadata": {"resourceVersion": live["metadata"]["resourceVersion"]}})


def patch(api: Api, targets: Sequence[Exposed]) -> list[Exposed]:
    """Returns those that still have the toleration when read back."""
    for target in targets:
        _wait.retry(lambda item=target.item: _append(api, item), 10)  # type: ignore[misc]
    time.sleep(SETTLE if targets else 0)
    read_back = [(target, api.get(path_of(target.item))) for target in targets]
    return [target for target, live in read_back if live and tolerates(_spec(live).get("tolerations"), TAINT)]
