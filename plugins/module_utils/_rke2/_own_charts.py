"""rke2_charts: one HelmChart for each, made through the API so that they go in one after the other."""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Iterator
from typing import TypedDict

from .._base import _paths, _wait
from .._base._data import Object, Values
from .._base._errors import KubemeshError
from .._kube import _helm_charts, _releases
from .._kube._api import ServerApi, path_of
from . import _manifests

NAMESPACE = "kube-system"
LABEL = "kubemesh.cluster/chart"
CHARTS = f"/apis/helm.cattle.io/v1/namespaces/{NAMESPACE}/helmcharts?labelSelector={LABEL}"
LOGINS = f"/api/v1/namespaces/{NAMESPACE}/secrets?labelSelector={LABEL}"
_FIELDS = (
    "chart", "repo", "version", "targetNamespace", "createNamespace", "valuesContent", "repoCA", "plainHTTP",
    "authSecret", "dockerRegistrySecret", "failurePolicy",
)  # fmt: skip


class Chart(TypedDict):
    """Holds secrets."""

    name: str
    present: bool
    wait: bool  # for its pods
    values: Values
    spec: Object  # the HelmChart's, without its failurePolicy
    login: Object | None  # the type and data of a Secret


class Placed(TypedDict):
    """A HelmChart in one of our manifests."""

    namespace: str
    name: str
    pods: bool


def login_name(chart: str) -> str:
    return f"kubemesh-chart-{chart}"


def spec_of(item: Object | None) -> Object:
    """The fields that we set."""
    return {key: value for key, value in (item or {}).get("spec", {}).items() if key in _FIELDS and value}


def wanted_spec(chart: Chart, policy: str) -> Object:
    return spec_of({"spec": {**chart["spec"], "failurePolicy": policy}})


def login_of(secret: Object | None) -> Object | None:
    return {"type": secret["type"], "data": secret.get("data")} if secret else None


def settle(api: ServerApi, charts: list[Chart], policy: str, write: bool, timeout: int) -> tuple[bool, list[str]]:
    """Returns whether anything changed, and the problems. A failure ends it, since later charts may need that one."""
    changed = False
    order = [*(chart for chart in reversed(charts) if not chart["present"]), *(c for c in charts if c["present"])]
    for place, chart in enumerate(order):
        name = chart["name"]
        try:
            if chart["present"]:
                changed = (write and _apply(api, chart, policy)) or changed
                problem = _releases.Judge(api, NAMESPACE, name, chart["wait"], chart["values"]).wait(timeout)
            else:
                changed, problem = (write and _uninstall(api, name, timeout)) or changed, ""
        except KubemeshError as error:
            problem = f"{error}."
        if problem:
            rest = [later["name"] for later in order[place + 1 :]]
            return changed, [f"the chart {name}: {problem}" + (f" Not reached: {', '.join(rest)}." if rest else "")]
    return changed, []


def placed_problems(
    api: ServerApi, data_dir: str, placed: list[Placed], copies: Collection[str], timeout: int
) -> Iterator[str]:
    """Of the user's manifests, which may need the CRDs of a chart."""
    deadline = time.monotonic() + timeout
    if unapplied := _wait.until_clear(lambda: _manifests.unapplied(api, data_dir, copies), timeout):
        yield from _manifests.complaints(api, unapplied)
        return
    for chart in placed:
        judge = _releases.Judge(api, chart["namespace"], chart["name"], chart["pods"])
        if problem := judge.wait(max(0.0, deadline - time.monotonic())):
            yield f"the chart {chart['name']}: {problem}"


def _metadata(name: str, chart: str) -> Object:
    return {"name": name, "namespace": NAMESPACE, "labels": {**_paths.OWNER_LABEL, LABEL: chart}}


def _set_login(api: ServerApi, chart: str, login: Object | None) -> bool:
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": _metadata(login_name(chart), chart)}
    present = login_of(api.get(path_of(secret)))
    if present and present != login:  # its type cannot be changed
        api.run("delete", "--raw", path_of(secret))
    if login and present != login:
        api.create({**secret, **login})
    return present != login


def _apply(api: ServerApi, chart: Chart, policy: str) -> bool:
    name, spec = chart["name"], wanted_spec(chart, policy)
    changed = _wait.retry(lambda: _set_login(api, name, chart["login"]))
    live = _wait.retry(lambda: api.get(_releases.path(NAMESPACE, name)))
    if spec_of(live) == spec:
        return changed
    if live and policy == "abort":
        _forget_failures(api, name, _releases.target(live))
    item = {"apiVersion": "helm.cattle.io/v1", "kind": "HelmChart", "metadata": _metadata(name, name), "spec": spec}
    how = ("--server-side", "--force-conflicts", "--field-manager=kubemesh")
    _wait.retry(lambda: api.run("apply", *how, "-f", "-", stdin=json.dumps(item)))
    # Applying leaves the fields that an earlier owner has set.
    if left := spec_of(api.get(_releases.path(NAMESPACE, name))).keys() - spec.keys():
        api.patch("helmchart", name, {"spec": dict.fromkeys(left)}, NAMESPACE)
    return True


def _forget_failures(api: ServerApi, name: str, namespace: str) -> None:
    """Under `abort`, the Job would not touch a failed release again. Helm goes on from the last good revision."""
    failed = f"/api/v1/namespaces/{namespace}/secrets?labelSelector=owner=helm,name={name},status=failed"
    for secret in api.items(failed):
        api.run("delete", "--raw", path_of(secret))


def _uninstall(api: ServerApi, name: str, timeout: int) -> bool:
    path = _releases.path(NAMESPACE, name)
    live = _wait.retry(lambda: api.get(path))
    if live is None or LABEL not in live["metadata"].get("labels", {}):
        return _set_login(api, name, None)
    api.run("delete", "--raw", path)

    def is_there() -> bool:
        return bool(api.get(path) or _helm_charts.release(api, name, _releases.target(live)))

    if _wait.poll(is_there, lambda there: not there, timeout, 1):
        raise KubemeshError(
            f"it is still there after {timeout} s. See `kubectl -n {NAMESPACE} logs job/helm-delete-{name}`"
        )
    _set_login(api, name, None)
    return True
