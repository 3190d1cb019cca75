"""Everything that the plan needs to know about one host, read in one call."""

from __future__ import annotations

import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from ._base import _files
from ._base._data import Object
from ._base._errors import KubemeshError
from ._cilium import _l2
from ._gpu import _cluster as _gpu_cluster
from ._gpu import _host as _gpu_host
from ._host import _machine
from ._kube import _lease, _nodes, _volumes
from ._kube._api import ServerApi
from ._rke2 import _etcd, _installation, _release
from ._slurm import _residents

_HELM = "/apis/helm.cattle.io/v1"


class Api(TypedDict):
    """What the API holds."""

    nodes: dict[str, _nodes.Node]
    charts: list[str]
    chart_configs: list[Object]
    lease: _lease.Holder | None
    l2: _l2.Observed
    gpu_workloads: list[_gpu_cluster.Workload]
    local_volumes: list[_volumes.LocalVolume]
    slurm_effects: dict[str, list[str]]  # of a drain, by node
    lists: dict[str, list[Object]]  # the collections that add-ons asked for, by path


class HostState(TypedDict):
    """Holds secrets."""

    machine: _machine.Machine
    rke2: _installation.Installation
    gpu: _gpu_host.GpuHost
    etcd: _etcd.Etcd | None
    cluster: Api | None  # None unless this host's API server answers
    missing_files: list[str]
    host_files: dict[str, str | None]  # what is at the paths of rke2_host_files; None for a folder
    time: float


class Observation(HostState):
    """With what only the controller can add."""

    clock: list[float]  # the least and the most by which the host's clock is ahead of the controller's
    reached_at: list[str]


def observe(
    data_dir: str,
    reading: _installation.Reading,
    gpu_host: bool,
    gpu_cluster: bool,
    needed_files: list[str],
    host_files: list[str],
    lists: list[str],
) -> HostState:
    if not os.path.isdir("/run/systemd/system"):
        raise KubemeshError("the host does not run systemd, which RKE2's services need")
    rke2 = _installation.observe(data_dir, reading)
    etcd = _etcd.observe(rke2["data_dir"]) if rke2["server_data"] and reading["etcd"] else None
    serves = rke2["server_data"] and reading["api"] and (etcd is None or etcd["healthy"])
    return {
        "machine": _machine.observe(data_dir, _release.prefix()),
        "rke2": rke2,
        "gpu": _gpu_host.observe(gpu_host, rke2["data_dir"]),
        "etcd": etcd,
        "cluster": _cluster(ServerApi(rke2["data_dir"]), gpu_cluster, lists) if serves else None,
        "missing_files": [path for path in needed_files if not os.path.isfile(path)],
        "host_files": {path: _files.read(path) for path in host_files if os.path.exists(path)},
        "time": time.time(),
    }


def _cluster(kubectl: ServerApi, gpus: bool, lists: list[str]) -> Api | None:
    paths = ("/api/v1/nodes", f"{_HELM}/helmcharts", f"{_HELM}/namespaces/kube-system/helmchartconfigs", *lists)
    try:
        with ThreadPoolExecutor(len(paths) + 5) as pool:
            lease, l2 = pool.submit(kubectl.get, _lease.PATH), pool.submit(_l2.observe, kubectl)
            workloads = pool.submit(_gpu_cluster.workloads, kubectl) if gpus else None
            volumes, effects = (
                pool.submit(kubectl.items, "/api/v1/persistentvolumes"),
                pool.submit(_residents.effects, kubectl),
            )
            nodes, charts, chart_configs, *listed = pool.map(kubectl.items, paths)
        return {
            "nodes": {node["name"]: node for node in map(_nodes.summary, nodes)},
            "charts": [chart["metadata"]["name"] for chart in charts],
            "chart_configs": chart_configs,
            "lease": _lease.holder(lease.result()),
            "l2": l2.result(),
            "gpu_workloads": workloads.result() if workloads else [],
            "local_volumes": list(filter(None, map(_volumes.local, volumes.result()))),
            "slurm_effects": effects.result(),
            "lists": dict(zip(lists, listed)),
        }
    except KubemeshError:
        return None
