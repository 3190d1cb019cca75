"""The plan for taking Slurm off a cluster. Data stays unless it is asked to go, and so does what others use."""

from __future__ import annotations

from typing import Callable

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of
from ....module_utils._slurm import _slurm
from ....module_utils._slurm._record import Record, Storage
from ..._base._errors import some
from ..settings._types import Settings
from ..values import _slinky_values
from ..values._charts import DEVICE_PLUGIN, LOCAL_PATH
from ..values._design import DATABASE, HOME_CLAIM, of_home
from . import _objects, _purposes, _volumes
from ._observe import Observed
from ._stages import DRAIN_ALL, Drain, MarkNodes, OnPaths, OnRelease, OwnStep, Patch, Plan, Step, UpdateRecord
from ._volumes import RECLAIM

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
_NO_STORAGE: Storage = {"class": "", "sizes": {}, "profile": ""}
_WITHOUT_DATA = ("gcm", "dcgm", "operator", "operator-crds")


def _is_slurms(item: Object) -> bool:
    """Of the claims and databases in Slurm's namespace, where users may keep their own."""
    metadata = item["metadata"]
    labels, release = metadata.get("labels") or {}, (metadata.get("annotations") or {}).get("meta.helm.sh/release-name")
    instance = labels.get("app.kubernetes.io/instance", "")
    return _objects.is_ours(item) or release == "slurm" or instance == "slurm" or instance.startswith("slurm-")


def data_of(seen: Observed, items: Lister) -> list[Object]:
    """Slurm's claims and databases, without a claim for /home that the user made."""
    namespace = seen.record["namespace"]
    claims = items(f"/api/v1/namespaces/{namespace}/persistentvolumeclaims")
    databases = [item for item in seen.of_kind("MySQLCluster") if item["metadata"]["namespace"] == namespace]
    return [
        item
        for item in (*databases, *claims)
        if _is_slurms(item) and seen.record["home"] != f"the claim {item['metadata']['name']}"
    ]


def stopping(record: Record, kept: list[Object]) -> list[OwnStep]:
    """The steps that wait for the jobs and uninstall Slurm's release, without `kept`."""
    namespace, spared = record["namespace"], [path_of(item) for item in kept if not _objects.is_ours(item)]
    steps: list[OwnStep] = [Drain(do="drain", say=DRAIN_ALL, hosts=None)]
    if spared:
        steps.append(OnPaths(do="spare", say="", paths=spared))
        steps.append(OnRelease(do="empty_release", say="", name="slurm", namespace=namespace))
    pods = f"/api/v1/namespaces/{namespace}/pods?labelSelector={_COMPUTE[record['backend']]}"
    steps.append(OnRelease(do="uninstall", say="uninstall the Helm release slurm", name="slurm", namespace=namespace))
    return [*steps, OnPaths(do="await_gone", say="", paths=[pods])]


def make(settings: Settings, seen: Observed, items: Lister) -> Plan:
    plan, record = Plan(), seen.record
    name = record.get("cluster_name", settings["sunk_cluster_name"])
    if settings["sunk_confirm"] != name:
        what = "deletes its homes and its accounting" if settings["sunk_remove_data"] else "keeps its data"
        return Plan(refusals=[f"This removes Slurm, and {what}. To go on, pass -e sunk_confirm={name}."])
    if not record:
        return Plan(notes=["There is nothing to remove: this collection has installed no Slurm on this cluster."])
    if seen.installed or settings["sunk_remove_data"]:
        _Removal(plan, seen, items, settings["sunk_remove_data"]).run()
    if not settings["sunk_remove_data"]:
        plan.notes.append(
            f"The homes, the accounting database and the controller's state stay in the namespace "
            f"{record['namespace']}, and the next install uses them. To delete them, pass -e sunk_remove_data=true."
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
        data, pointer = data_of(self.seen, self.items), of_home(HOME_CLAIM, self.record.get("storage", _NO_STORAGE))
        self._slurm(data)
        volumes = _volumes.of_slurm(self.seen.volumes, self.namespace) if self.everything else []
        if volumes:
            deleting = {path_of(volume): {"spec": {RECLAIM: "Delete"}} for volume in volumes}
            self._add(Patch(do="patch", say="", patches=deleting))
        # The claim for /home is only a pointer. The database keeps running: MOCO would delete its volume with it.
        doomed = [path_of(item) for item in data if self.everything or item["metadata"]["name"] == pointer]
        own = [path for path in self.record["objects"] if _objects.is_ours(self.seen.get(path) or {"metadata": {}})]
        kept = [] if self.everything else [path for path in own if path.endswith(f"/configmaps/{DATABASE}")]
        if paths := [*doomed, *(path for path in own if path not in kept)]:
            # Mounts hang once their server has gone, and the claim outlives the last pod that mounts it.
            home = [path for path in doomed if path.endswith(f"/{pointer}")]
            self._add(OnPaths(do="delete", say="", paths=home))
            self._add(OnPaths(do="await_gone", say="", paths=home))
            self._add(
                OnPaths(
                    do="delete",
                    say=_purposes.deleting(filter(None, map(self.seen.get, paths))),
                    paths=paths,
                )
            )
            self._add(OnPaths(do="await_gone", say="", paths=paths))
        for key in _WITHOUT_DATA:
            self._uninstall(key)
        self._nodes()
        if self.everything:
            self._dependencies(volumes)
            self._add(
                OnPaths(
                    do="delete",
                    say="delete the ConfigMap kube-system/kubemesh-slurm, which describes this Slurm",
                    paths=[_slurm.RECORD],
                )
            )
        else:
            changes: Record = {"removed": True, "unfinished": False, "releases": self.releases, "objects": kept}
            self._add(
                UpdateRecord(
                    do="update_record",
                    say="mark Slurm as removed in the ConfigMap kube-system/kubemesh-slurm",
                    changes=changes,
                )
            )

    def _slurm(self, data: list[Object]) -> None:
        if self.seen.own_release("slurm"):
            first, *rest = stopping(self.record, [] if self.everything else data)
            self.plan.add("drain", first)
            self.plan.stages.setdefault("finish", []).extend(rest)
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
            self.plan.notes.append(f"The Helm release {release.name} stays, since {some(others)} uses it.")
            return
        if release:
            self._add(
                OnRelease(
                    do="uninstall",
                    say=f"uninstall the Helm release {release.name}",
                    name=release.name,
                    namespace=release.namespace,
                )
            )
        self.releases.pop(key, None)

    def _nodes(self) -> None:
        patch: Object = {"labels": {_slurm.GROUP_LABEL: None}}
        if self.record["topology"]:
            patch["annotations"] = {_slinky_values.TOPOLOGY_ANNOTATION: None}
        if patches := {node.name: patch for node in self.seen.nodes if node.group}:
            self._add(
                MarkNodes(
                    do="mark_nodes", say=f"remove the Slurm group label from the nodes {some(patches)}", patches=patches
                )
            )

    def _dependencies(self, volumes: list[Object]) -> None:
        if stack := self.record["releases"].get("prometheus"):
            self._uninstall("prometheus")
            listed = self.items(f"/api/v1/namespaces/{stack['namespace']}/persistentvolumeclaims")
            metrics = [item for item in listed if stack["name"] in item["metadata"]["name"]]
            self._add(
                OnPaths(
                    do="delete",
                    say="delete Prometheus's volumes, with the metrics" if metrics else "",
                    paths=list(map(path_of, metrics)),
                )
            )
            bound = {item["spec"].get("volumeName") for item in metrics}
            volumes = [
                *volumes,
                *(v for v in self.seen.volumes if v["metadata"]["name"] in bound and v["spec"][RECLAIM] == "Delete"),
            ]
        if self.seen.own_release(LOCAL_PATH):
            # It has to run until it has deleted their folders.
            own = [path_of(volume) for volume in volumes if volume["spec"].get("storageClassName") == LOCAL_PATH]
            self._add(OnPaths(do="await_gone", say="", paths=own))
        for key in self.releases.keys() & {DEVICE_PLUGIN, "authentik"}:
            self.plan.notes.append(f"The Helm release {self.releases[key]['name']} stays, since others may use it.")
        for key in ("moco", "cert-manager", LOCAL_PATH):
            self._uninstall(key)
