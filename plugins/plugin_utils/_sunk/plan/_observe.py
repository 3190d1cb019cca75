"""What the cluster has, as far as Slurm cares. Nothing is changed."""

from __future__ import annotations

import contextlib
import functools
import itertools
import operator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Callable

from ....module_utils._base import _wait
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._api import Api
from ....module_utils._slurm import _lock as _slurm_lock
from ....module_utils._slurm import _slurm, _workloads
from ....module_utils._slurm._record import Record
from ..._base.kube import _differences
from ..._base.kube._helm import Helm, Release
from ..._monitoring._found import Found
from ..settings._types import Settings
from ..values._nodes import Node
from . import _accounting

WEBHOOK_PATIENCE = 90


@dataclass
class Observed:
    version: str
    nodes: list[Node]
    record: Record = field(default_factory=Record)
    # Of every kind that the lock's audit looks at, pods included.
    workloads: list[Object] = field(default_factory=list)
    namespaces: list[Object] = field(default_factory=list)
    storage_classes: list[Object] = field(default_factory=list)
    prometheuses: list[Object] = field(default_factory=list)
    crds: set[str] = field(default_factory=set)
    apis: list[str] = field(default_factory=list)
    releases: list[Release] = field(default_factory=list)
    # Of our own releases, by the record's keys.
    values: dict[str, Object] = field(default_factory=dict)
    volumes: list[Object] = field(default_factory=list)
    # Of a Slurm that runs and answers.
    accounting: _accounting.State | None = None
    home_mode: str = ""
    busy_partitions: set[str] = field(default_factory=set)
    outdated: list[str] = field(default_factory=list)  # the nodes whose compute pods wait to be replaced
    # Those of some nodes that have cgroup v1.
    with_cgroup_v1: Callable[[list[str]], list[str]] = lambda _nodes: []
    # Any one object, by its path.
    get: Callable[[str], Object | None] = lambda _path: None
    # Whether a live object differs from the wanted one.
    differs: Callable[[Object, Object], bool] = operator.ne

    def of_kind(self, *kinds: str) -> list[Object]:
        return [item for item in self.workloads if item["kind"] in kinds]

    @property
    def found(self) -> Found:
        return Found(self.prometheuses, self.of_kind("Deployment", "StatefulSet", "DaemonSet"), self.namespaces)

    @property
    def installed(self) -> Record:
        """The record, unless that Slurm was removed."""
        return {} if self.record.get("removed") else self.record

    def runtime_class(self, settings: Settings) -> str:
        """Where the platform mounts the driver itself, a RuntimeClass of this name has no handler behind it."""
        usable = not settings["platform"]["driver_dir"] and self.get("/apis/node.k8s.io/v1/runtimeclasses/nvidia")
        return "nvidia" if usable else ""

    def release(self, name: str, namespace: str) -> Release | None:
        return next((each for each in self.releases if (each.name, each.namespace) == (name, namespace)), None)

    def own_release(self, key: str) -> Release | None:
        entry = self.record.get("releases", {}).get(key)
        return self.release(entry["name"], entry["namespace"]) if entry else None


def observe(api: Api, helm: Helm) -> Observed:
    seen = Observed(
        version=api.version(),
        nodes=[Node(item) for item in api.items("/api/v1/nodes")],
        record=_slurm.record_in(api.get(_slurm.RECORD)),
        workloads=_slurm_lock.workloads(api),
        namespaces=api.items("/api/v1/namespaces"),
        storage_classes=api.items("/apis/storage.k8s.io/v1/storageclasses"),
        prometheuses=[
            item
            for kind in ("v1/prometheuses", "v1alpha1/prometheusagents")
            for item in api.items(f"/apis/monitoring.coreos.com/{kind}")
        ],
        crds={each["name"] for each in api.names("/apis/apiextensions.k8s.io/v1/customresourcedefinitions")},
        apis=[each["groupVersion"] for group in (api.get("/apis") or {})["groups"] for each in group["versions"]],
        releases=helm.releases(),
        volumes=api.items("/api/v1/persistentvolumes"),
        with_cgroup_v1=functools.partial(_with_cgroup_v1, api),
        get=functools.cache(api.get),
        differs=functools.partial(_differs, api),
    )
    for key in seen.record.get("releases", {}):
        if release := seen.own_release(key):
            seen.values[key] = helm.values(release.name, release.namespace)
    if seen.installed:
        _ask(_slurm.Slurm(api, seen.record), seen)
    return seen


def _ask(slurm: _slurm.Slurm, seen: Observed) -> None:
    """A Slurm that does not answer is no reason to stop, since the run may be its repair."""
    seen.outdated = sorted({pod["spec"].get("nodeName", "") for pod in _workloads.outdated_pods(slurm)} - {""})
    with contextlib.suppress(KubemeshError):
        seen.accounting = _accounting.read(slurm)
        queued = slurm.run("squeue", "--all", "--noheader", "--format=%P", timeout=30)
        seen.busy_partitions = set(queued.replace(",", " ").split())
        seen.home_mode = slurm.run("stat", "-c", "%a", "/home", roles=["login"], timeout=10).strip()


def _with_cgroup_v1(api: Api, nodes: list[str]) -> list[str]:
    """The kubelet says so from Kubernetes 1.31 on."""

    def has_it(node: str) -> bool:
        with contextlib.suppress(KubemeshError):
            return "\nkubelet_cgroup_version 1\n" in (api.text(f"/api/v1/nodes/{node}/proxy/metrics") or "")
        return False

    with ThreadPoolExecutor(8) as pool:
        return list(itertools.compress(nodes, pool.map(has_it, nodes)))


def _differs(api: Api, live: Object, wanted: Object) -> bool:
    """An object that is refused now counts as changed: the steps before its own may mend the cause."""

    def attempt() -> bool:
        try:
            return _differences.differs(api, live, wanted)
        except KubemeshError as error:
            # A webhook is away for some seconds after its node or the API has restarted.
            if "failed calling webhook" in str(error):
                raise
            return True

    try:
        return _wait.retry(attempt, WEBHOOK_PATIENCE)
    except KubemeshError:
        return True
