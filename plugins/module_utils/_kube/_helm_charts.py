"""What RKE2's Helm controller has made of a chart: its Job, and its release."""

from __future__ import annotations

import base64
import contextlib
import gzip
import json
import os
import re
import time
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import quote

from .._base import _files, _wait
from .._base._data import Object, Values
from .._base._errors import KubemeshError
from . import _stuck
from ._kubectl import Kubectl

_JOB_LABEL = "helmcharts.helm.cattle.io/chart"
FAILED_TRIES, FAILING_SECONDS = 2, 30
# Once a pod is stuck, the nodes without such a pod get this long.
PATIENCE = 60


class Release(NamedTuple):
    revision: int
    status: str
    version: str  # the chart's
    description: str  # after a failure, Helm's error
    values: Values  # those that it was given


def release(kubectl: Kubectl, name: str, namespace: str) -> Release | None:
    """The newest revision; None also for a reader who may not see Helm's Secrets."""
    selector = quote(f"owner=helm,name={name},status!=superseded")
    try:
        stored = kubectl.items(f"/api/v1/namespaces/{namespace}/secrets?labelSelector={selector}")
    except KubemeshError as error:
        if "Forbidden" not in str(error):
            raise
        return None
    if not stored:
        return None
    newest = max(stored, key=lambda secret: int(secret["metadata"]["labels"]["version"]))
    record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(newest["data"]["release"]))))
    info = record["info"]
    return Release(
        record["version"],
        info["status"],
        record["chart"]["metadata"]["version"],
        info.get("description", ""),
        record.get("config") or {},
    )


def packaged_version(data_dir: str, name: str) -> str | None:
    """The chart's version in the release that this server runs, unless the user has told RKE2 to skip the chart.

    It is read from beside the programs: from 1.36, the manifests folder gets it only some time after the start.
    """
    text = _files.read(os.path.realpath(f"{data_dir}/bin/../charts/{name}.yaml")) or ""
    found = re.search(rf"helm\.cattle\.io/chart-url: \S*/{name}-(\S+)\.tgz", text)
    return found[1] if found and not os.path.exists(f"{data_dir}/server/manifests/{name}.yaml.skip") else None


def _job_pods(kubectl: Kubectl, selector: str = _JOB_LABEL) -> list[Object]:
    pods = kubectl.items(f"/api/v1/pods?labelSelector={quote(selector)}")
    return [pod for pod in pods if pod["status"].get("phase") not in ("Succeeded", "Failed")]


def wait_for_jobs(kubectl: Kubectl, node: str, timeout: int) -> None:
    """Let Helm finish on a node: cut off, it leaves its release failed or pending.

    A Job that fails is not waited for. During an upgrade that is usual, since a new chart refuses an old API server.
    """

    def is_working(pod: Object) -> bool:
        states = [container.get("state", {}) for container in pod["status"].get("containerStatuses") or []]
        reasons = {state.get("waiting", {}).get("reason") for state in states}
        starting = "ContainerCreating" in reasons and bool(pod["spec"].get("hostNetwork"))
        return pod["spec"].get("nodeName") == node and (starting or any("running" in state for state in states))

    with contextlib.suppress(KubemeshError):  # without an API, Helm is not working either
        if any(map(is_working, _job_pods(kubectl))):
            _wait.poll(lambda: any(map(is_working, _job_pods(kubectl))), lambda busy: not busy, timeout, 1)


class ChartWatch:
    """Tells when a chart will not come up: its Job is stuck, its release keeps failing, or its pods are stuck."""

    def __init__(self, kubectl: Kubectl, charts: Collection[str], namespace: str, pods_path: str) -> None:
        self.kubectl, self.charts, self.namespace, self.pods_path = kubectl, charts, namespace, pods_path
        self.causes: list[str] = []
        self._watch = _stuck.Watch()
        self._failed: dict[str, tuple[int, float]] = {}
        self._stuck_since: float | None = None

    def gives_up(self, nodes: Collection[str] | None = None) -> bool:
        """`nodes` are those that are still waited for."""
        jobs = _job_pods(self.kubectl, f"{_JOB_LABEL} in ({','.join(self.charts)})")
        # While a Job runs, the chart's pods may be about to be replaced.
        pods = jobs or [
            pod for pod in self.kubectl.items(self.pods_path) if nodes is None or pod["spec"].get("nodeName") in nodes
        ]
        self._watch.finds(pods)
        failing = list(filter(None, map(self._keeps_failing, self.charts)))
        self.causes = failing + self._watch.causes[:3]
        self._stuck_since = (self._stuck_since or time.monotonic()) if self.causes else None
        if not self._stuck_since:
            return False
        all_explained = failing or jobs or self._watch.nodes >= set(nodes or ())
        return bool(all_explained or time.monotonic() - self._stuck_since >= PATIENCE)

    def _keeps_failing(self, chart: str) -> str:
        """With the policy `retry`, each try is a new Job that succeeds whatever became of the release."""
        found = release(self.kubectl, chart, self.namespace)
        if found is None or found.status == "deployed":
            self._failed.pop(chart, None)
        if found is None or found.status != "failed":
            return ""
        first, since = self._failed.setdefault(chart, (found.revision, time.monotonic()))
        if found.revision - first < FAILED_TRIES or time.monotonic() - since < FAILING_SECONDS:
            return ""
        return f"Helm keeps failing on {chart}: {found.description}. {_stuck.VERDICT}: correct the chart's values."


def network_watch(kubectl: Kubectl) -> ChartWatch:
    """For a wait on nodes, which are not Ready without their network plugin."""
    pods = f"/api/v1/pods?labelSelector={quote('k8s-app in (cilium,canal,calico-node)')}"
    return ChartWatch(kubectl, ("rke2-cilium", "rke2-canal", "rke2-calico", "rke2-flannel"), "kube-system", pods)
