"""Whether a HelmChart has come to a release that works."""

from __future__ import annotations

import contextlib
import re
import time
from typing import Any

from .._base import _secrets, _wait
from .._base._data import Object, Values
from .._base._errors import KubemeshError
from . import _helm_charts, _nodes, _rollout
from ._api import ServerApi

# Not every change of a HelmChart leads to a new Job. One that does, does so sooner than this.
_NEW_JOB_SECONDS = 15


def path(namespace: str, name: str, plural: str = "helmcharts") -> str:
    return f"/apis/helm.cattle.io/v1/namespaces/{namespace}/{plural}/{name}"


def target(chart: Object) -> str:
    return str(chart["spec"].get("targetNamespace") or chart["metadata"]["namespace"])


class Judge:
    """With `pods`, the release's workloads must have rolled out. With `values`, it must have just those."""

    def __init__(self, api: ServerApi, namespace: str, name: str, pods: bool, values: Values | None = None) -> None:
        self.api, self.namespace, self.name, self.pods, self.values = api, namespace, name, pods, values
        self.job = f"/apis/batch/v1/namespaces/{namespace}/jobs/helm-install-{name}"

    def wait(self, timeout: float) -> str:
        """What is still wrong, with its cause; empty for nothing."""
        chart = _wait.poll(lambda: self.api.get(path(self.namespace, self.name)), bool, timeout)
        if chart is None:
            return "its HelmChart does not exist."
        pods = f"/api/v1/namespaces/{target(chart)}/pods?labelSelector=app.kubernetes.io/instance={self.name}"
        watch = _helm_charts.ChartWatch(self.api, [self.name], target(chart), pods)
        problem = _wait.poll(lambda: self._problem(chart), lambda found: not found, timeout, 1, watch.gives_up)
        said = " ".join([f"{problem.rstrip('.')}.", *self._job_cause(), *watch.causes]) if problem else ""
        return _secrets.blanked(said, *_secrets.within(self.values))

    def _problem(self, chart: Object) -> str:
        """The Job alone proves nothing: it can succeed over a failed release, or be left from the chart before."""
        spec, job, release = (
            chart["spec"],
            self.api.get(self.job),
            _helm_charts.release(self.api, self.name, target(chart)),
        )
        if release and release.status != "deployed":
            return f"its release is {release.status}: {release.description}"
        if not (job and job.get("status", {}).get("succeeded")) or _is_stale(job, chart):
            return f"the Job {self.namespace}/helm-install-{self.name} has not finished"
        if release is None:
            return "" if spec.get("driver") == "configmap" else f"Helm has no release of it in {target(chart)}"
        exact = (
            not spec.get("chartContent") and not str(spec.get("chart")).endswith(".tgz") and _exact(spec.get("version"))
        )
        if exact and exact != _exact(release.version):
            return f"its release is at {release.version}, and not at {spec['version']}"
        if self.values is not None and _filled(self.values) != _filled(release.values) and not self._has_config():
            return (
                "its release has other values than the inventory. If it was changed by hand, delete the Job "
                f"{self.namespace}/helm-install-{self.name}, and it is applied again"
            )
        return self._unready(target(chart)) if self.pods else ""

    def _has_config(self) -> bool:
        return self.api.get(path(self.namespace, self.name, "helmchartconfigs")) is not None

    def _unready(self, namespace: str) -> str:
        absent = len(_rollout.absent_nodes(self.api))
        late = (
            item
            for item in _rollout.of_release(self.api, namespace, self.name)
            if not _rollout.rolled_out(item, absent)
        )
        return next((_rollout.why_not_rolled_out(self.api, item) for item in late), "")

    def _job_cause(self) -> list[str]:
        pods = f"/api/v1/namespaces/{self.namespace}/pods?labelSelector=job-name=helm-install-{self.name}"
        with contextlib.suppress(KubemeshError):
            for pod in (pod for pod in self.api.items(pods) if pod["status"].get("phase") != "Succeeded"):
                errors = [line for line in _rollout.log_of(self.api, pod, "helm") if line.startswith("Error")]
                return [f"Helm says: {errors[-1][:600]}" if errors else f"Its {_rollout.why_not_ready(self.api, pod)}."]
        return []


def _is_stale(job: Object, chart: Object) -> bool:
    edits = [entry for entry in chart["metadata"].get("managedFields", []) if "f:spec" in entry.get("fieldsV1", {})]
    edited = max((_nodes.parse_time(entry.get("time")) for entry in edits), default=0)
    return _nodes.parse_time(job["metadata"]["creationTimestamp"]) < edited > time.time() - _NEW_JOB_SECONDS


def _exact(version: object) -> str:
    """Empty for a range."""
    found = re.fullmatch(r"v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)(?:[+_][\w.-]+)?", str(version))
    return found[1] if found else ""


def _filled(value: Any) -> Any:
    return {key: _filled(item) for key, item in value.items() if item is not None} if isinstance(value, dict) else value
