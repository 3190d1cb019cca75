"""Everything that the plan needs to know about one host, read in one call."""

from __future__ import annotations

import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._base._errors import KubemeshError
from ._cilium import _l2
from ._gpu import _cluster as _gpu_cluster
from ._gpu import _host as _gpu_host
from ._host import _machine
from ._kube import _lease, _nodes
from ._kube._kubectl import Kubectl
from ._rke2 import _etcd, _installation, _shape

_HELM = "/apis/helm.cattle.io/v1"


def observe(data_dir: str, gpu_host: bool, gpu_cluster: bool, needed_files: list[str]) -> dict[str, Any]:
    if not os.path.isdir("/run/systemd/system"):
        raise KubemeshError("the host does not run systemd, which RKE2's services need")
    rke2 = _installation.observe(data_dir)
    seen: dict[str, Any] = {"machine": _machine.observe(data_dir), "rke2": rke2, "etcd": None, "cluster": None}
    seen["missing_files"] = [path for path in needed_files if not os.path.isfile(path)]
    seen["gpu"] = _gpu_host.observe(gpu_host, rke2["data_dir"])
    if rke2["server_data"]:
        shape = _shape.here()
        seen["etcd"] = _etcd.observe(rke2["data_dir"]) if shape.etcd else None
        if shape.api and (not shape.etcd or seen["etcd"]["healthy"]):
            seen["cluster"] = _cluster(Kubectl(rke2["data_dir"]), gpu_cluster)
    return {**seen, "time": time.time()}


def _cluster(kubectl: Kubectl, gpus: bool) -> dict[str, Any] | None:
    """What the API holds, or None when this server's does not answer."""
    questions = {
        "nodes": lambda: {node["name"]: node for node in map(_nodes.summary, kubectl.items("/api/v1/nodes"))},
        "charts": lambda: [chart["metadata"]["name"] for chart in kubectl.items(f"{_HELM}/helmcharts")],
        "chart_configs": lambda: kubectl.items(f"{_HELM}/namespaces/kube-system/helmchartconfigs"),
        "lease": lambda: _lease.holder(kubectl.get(_lease.PATH)),
        "l2": lambda: _l2.observe(kubectl),
        "gpu_workloads": lambda: _gpu_cluster.workloads(kubectl) if gpus else [],
    }
    try:
        with ThreadPoolExecutor(len(questions)) as pool:
            return dict(zip(questions, pool.map(lambda ask: ask(), questions.values())))
    except KubemeshError:
        return None
