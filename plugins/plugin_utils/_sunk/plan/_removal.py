"""The plan for taking Slurm off a cluster. Data stays unless it is asked to go, and so does what others use."""

from __future__ import annotations

from typing import Callable

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of
from ....module_utils._slurm import _slurm
from ....module_utils._slurm._record import Record
from ..._base._errors import some
from ..settings._types import Settings
from ..values import _slinky_values
from ..values._charts import LOCAL_PATH
from ..values._design import DATABASE, HOME_CLAIM
from . import _objects
from ._observe import Observed
from ._stages import Drain, MarkNodes, OnPaths, OnRelease, Plan, Step, UpdateRecord

Lister = Callable[[str], list[Object]]

_COMPUTE = {"slinky": "app.kubernetes.io/name=slurmd", "sunk": "sunk.coreweave.com/role=compute"}
# What shows that a dependency of ours has found other users.
_USERS = {
    "operator": "/apis/slinky.slurm.net/v1beta1/controllers",
    "operator-crds": "/apis/slinky.slurm.net/v1beta1/controllers",
    "moco": "/apis/moco.cybozu.com/v1beta2/mysqlclusters",
    "cert-manager": "/apis/cert-manager.io/v1/certificates",
    LOCAL_PATH: "/api/v1/persistentvolumeclaims",
}
_RECLAIM = "persistentVolumeReclaimPolicy"
_WITHOUT_DATA = ("gcm", "dcgm", "operator", "operator-crds")


def _is_slurms(item: Object) -> bool:
    """Of the claims and databases in Slurm's namespace, where users may keep their own."""
    metadata = item["metadata"]
    labels, release = metadata.get("labels") or {}, (metadata.get("annotations") or {}).get("meta.helm.sh/release-name")
    instance = labels.get("app.kubernetes.io/instance", "")
    return _objects.is_ours(item) or release == "slurm" or instance == "slurm" or instance.startswith("slurm-")


def make(settings: Settings, seen: Observed, items: Lister) -> Plan:
    plan, record = Plan(), seen.record
    name = record.get("cluster_name", settings["sunk_cluster_name"])
    if settings["sunk_confirm"] != name:
        what = "deletes its homes and its accounting" if settings["sunk_remove_data"] else "keeps its data"
        return Plan(refusals=[f"This removes Slurm, and {what}. To go on, pass -e sunk_confirm={name}."])
    if not record:
        return Plan(notes=["This cluster has no Slurm of ours."])
    if seen.installed or settings["sunk_remove_data"]:
        _Removal(plan, seen, items, settings["sunk_remove_data"]).run()
    if not settings["sunk_remove_data"]:
        plan.notes.append(
            f"Homes, accounting and the controller's state stay in {record['namespace']}, with what serves them, and "
            "the next install uses them. sunk_remove_data=true deletes them."
        )
    return plan


class _Removal:
    def __init__(self, plan: Plan, seen: Observed, items: Lister, everything: bool) -> None:
        self.plan, self.seen, self.items, self.everything = plan, seen, items, everything
        self.record, self.namespace = seen.record, seen.record["namespace"]
        self.releases = dict(self.record["releases"])

    def _add(self, step: Step) -> None:
        self.plan.add("finish", step)

    def run(self) -> None:
        claims = self.items(f"/api/v1/namespaces/{self.namespace}/persistentvolumeclaims")
        databases = [
            item for item in self.seen.of_kind("MySQLCluster") if item["metadata"]["namespace"] == self.namespace
        ]
        data = [
            item
            for item in (*databases, *claims)
            if _is_slurms(item) and self.record["home"] != f"the claim {item['metadata']['name']}"
        ]
        self._slurm([path_of(item) for item in data if not _objects.is_ours(item)])
        # The claim for /home is only a pointer. The database keeps running: MOCO would delete its volume with it.
        doomed = [path_of(item) for item in data if self.everything or item["metadata"]["name"] == HOME_CLAIM]
        own = [path for path in self.record["objects"] if _objects.is_ours(self.seen.get(path) or {"metadata": {}})]
        kept = [] if self.everything else [path for path in own if path.endswith(f"/configmaps/{DATABASE}")]
        if paths := [*doomed, *(path for path in own if path not in kept)]:
            # Mounts hang once their server has gone, and the claim outlives the last pod that mounts it.
            home = [path for path in doomed if path.endswith(f"/{HOME_CLAIM}")]
            self._add(OnPaths(do="delete", say="", paths=home))
            self._add(OnPaths(do="await_gone", say="", paths=home))
            self._add(
                OnPaths(
                    do="delete",
                    say=f"delete {some(dict.fromkeys(p.rpartition('/')[2] for p in paths), 12)}",
                    paths=paths,
                )
            )
            self._add(OnPaths(do="await_gone", say="", paths=paths))
        for key in _WITHOUT_DATA:
            self._uninstall(key)
        self._nodes()
        if self.everything:
            self._dependencies([item for item in data if item["kind"] == "PersistentVolumeClaim"])
            self._add(OnPaths(do="delete", say="forget this Slurm", paths=[_slurm.RECORD]))
        else:
            changes: Record = {"removed": True, "unfinished": False, "releases": self.releases, "objects": kept}
            self._add(UpdateRecord(do="update_record", say="note that Slurm is removed", changes=changes))

    def _slurm(self, charts_data: list[str]) -> None:
        if not self.seen.own_release("slurm"):
            return
        self.plan.add("drain", Drain(do="drain", say="wait until no job runs", hosts=None))
        if charts_data and not self.everything:
            self._add(OnPaths(do="spare", say="", paths=charts_data))
            self._add(OnRelease(do="empty_release", say="", name="slurm", namespace=self.namespace))
        self._add(OnRelease(do="uninstall", say="uninstall slurm", name="slurm", namespace=self.namespace))
        selector = _COMPUTE[self.record["backend"]]
        self._add(
            OnPaths(
                do="await_gone", say="", paths=[f"/api/v1/namespaces/{self.namespace}/pods?labelSelector={selector}"]
            )
        )
        del self.releases["slurm"]

    def _other_users(self, key: str) -> list[str]:
        ours = {self.namespace, *(entry["namespace"] for entry in self.record["releases"].values())} - {"kube-system"}
        users = self.items(_USERS[key]) if key in _USERS else []
        if key == LOCAL_PATH:
            users = [item for item in users if item["spec"].get("storageClassName") == LOCAL_PATH]
        namespaces = {
            item["metadata"]["namespace"]
            for item in users
            if item["metadata"]["namespace"] not in ours
            or (
                key in ("moco", LOCAL_PATH) and item["metadata"]["namespace"] == self.namespace and not _is_slurms(item)
            )
        }
        # These get their webhooks' certificates from it.
        staying = [name for name in ("moco", "operator") if key == "cert-manager" and name in self.releases]
        return [*sorted(namespaces), *staying]

    def _uninstall(self, key: str) -> None:
        release = self.seen.own_release(key)
        if release and (others := self._other_users(key)):
            self.plan.notes.append(f"{release.name} stays, since {some(others)} uses it.")
            return
        if release:
            self._add(
                OnRelease(
                    do="uninstall", say=f"uninstall {release.name}", name=release.name, namespace=release.namespace
                )
            )
        self.releases.pop(key, None)

    def _nodes(self) -> None:
        patch: Object = {"labels": {_slurm.GROUP_LABEL: None}}
        if self.record["topology"]:
            patch["annotations"] = {_slinky_values.TOPOLOGY_ANNOTATION: None}
        if patches := {node.name: patch for node in self.seen.nodes if node.group}:
            self._add(MarkNodes(do="mark_nodes", say=f"take the Slurm group off {some(patches)}", patches=patches))

    def _dependencies(self, claims: list[Object]) -> None:
        if stack := self.record["releases"].get("prometheus"):
            self._uninstall("prometheus")
            listed = self.items(f"/api/v1/namespaces/{stack['namespace']}/persistentvolumeclaims")
            metrics = [item for item in listed if stack["name"] in item["metadata"]["name"]]
            self._add(
                OnPaths(do="delete", say="delete the metrics" if metrics else "", paths=list(map(path_of, metrics)))
            )
            claims = [*claims, *metrics]
        if self.seen.own_release(LOCAL_PATH):
            # It has to run until it has deleted their folders.
            bound = [item["spec"] for item in claims if item["spec"].get("storageClassName") == LOCAL_PATH]
            volumes = [f"/api/v1/persistentvolumes/{spec['volumeName']}" for spec in bound if spec.get("volumeName")]
            deleted = [p for p in volumes if (self.seen.get(p) or {}).get("spec", {}).get(_RECLAIM) == "Delete"]
            self._add(OnPaths(do="await_gone", say="", paths=deleted))
        for key in ("moco", "cert-manager", LOCAL_PATH):
            self._uninstall(key)
