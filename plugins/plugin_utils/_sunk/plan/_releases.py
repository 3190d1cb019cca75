"""Which Helm releases Slurm needs, with their final values. What the cluster has is used, and never taken over."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._slurm._slurm import gpus_in
from ..._base.kube import _lock_toleration
from ..._base.kube._chart_values import merge
from ..._base.kube._helm import Release
from ..._base.kube._quantities import count
from ..._monitoring import _monitoring
from ..settings._types import Settings
from ..values import _charts, _raw, _slinky_values, _sunk_values
from ..values._charts import DEVICE_PLUGIN, LOCAL_PATH, Chart
from ..values._design import Design, home_class
from ..values._nodes import GPU
from ._observe import Observed
from ._stages import Install

# The name of the image, or of the app, by which somebody else's installation is known.
_SIGNS = {
    "cert-manager": ("cert-manager-controller", "cert-manager"),
    "moco": ("moco", "moco"),
    DEVICE_PLUGIN: ("k8s-device-plugin", "gpu-operator"),
    "authentik": ("authentik", "authentik"),
}


@dataclass
class Wanted:
    chart: Chart
    values: Object
    installed: Release | None
    installed_values: Object

    @property
    def same_chart(self) -> bool:
        there = self.installed
        return bool(
            there and there.status == "deployed" and there.version.lstrip("v") == self.chart.version.lstrip("v")
        )

    @property
    def changes(self) -> bool:
        return not self.same_chart or as_stored(self.values) != as_stored(self.installed_values)

    def step(self, key: str) -> Install:
        chart, old = self.chart, self.installed
        verb = "install" if not old else "reconfigure" if self.same_chart else "upgrade"
        version = f"from {old.version} to {chart.version}" if old and verb == "upgrade" else chart.version
        return Install(
            do="install",
            say=f"{verb} the chart {chart.name} {version} in the namespace {chart.namespace}",
            key=key,
            chart=vars(chart),
            values=self.values,
            interrupted=old.revision if old and old.status.startswith(("pending", "uninstalling")) else 0,
            archive="",
        )


def as_stored(values: Any) -> Any:
    """As JSON, and without nulls, which some releases of Helm drop."""
    return json.loads(
        json.dumps(values, default=str), object_hook=lambda each: {k: v for k, v in each.items() if v is not None}
    )


def backend_of(design: Design) -> ModuleType:
    return _sunk_values if design.settings["sunk_backend"] == "sunk" else _slinky_values


def theirs(key: str, chart: Chart, seen: Observed) -> str | None:
    """The namespace of an installation of this that is not ours."""
    if seen.own_release(key):
        return None
    image, app = _SIGNS.get(
        key, ("slurm-operator", "slurm-operator") if chart.name.startswith("slurm-op") else ("", "")
    )
    labelled = [
        i for i in seen.of_kind("Deployment") if i["metadata"].get("labels", {}).get("app.kubernetes.io/name") == app
    ]
    running = [item["metadata"]["namespace"] for item in (*seen.found.running(image), *labelled)]
    # Our operator would pass for somebody else's when only its CRDs' release is missing.
    running = [] if key == "operator-crds" and seen.own_release("operator") else running
    return next(iter([*(each.namespace for each in seen.releases if each.chart == chart.name), *running]), None)


def _own_values(design: Design, seen: Observed) -> dict[str, Object]:
    backend, classes = backend_of(design), [item["metadata"]["name"] for item in seen.storage_classes]
    slinky, monitored = design.settings["sunk_backend"] == "slinky", design.settings["sunk_monitoring"]
    found: dict[str, Object] = {}
    if design.settings["sunk_device_plugin"]:
        found[DEVICE_PLUGIN] = _charts.device_plugin(design.runtime_class)
    if LOCAL_PATH in (design.storage_class, home_class(design.storage)) and (
        LOCAL_PATH not in classes or seen.own_release(LOCAL_PATH)
    ):
        found[LOCAL_PATH] = _charts.local_path(design)
    found["cert-manager"] = _charts.cert_manager(design)
    if not design.settings["sunk_database"]:
        found["moco"] = _charts.moco(design)
    if design.settings["sunk_authentik"]:
        found["authentik"] = _charts.authentik(design)
    if slinky:
        found["operator-crds"] = {}
    found["operator"] = backend.operator(design)
    found["slurm"] = merge(
        backend.slurm(design), _monitoring.slurm_values(design.settings["sunk_backend"]) if monitored else {}
    )
    if design.settings["sunk_health_checks"] and design.gpu_groups:
        found["gcm"] = _charts.gcm(design)
    return found


def one(key: str, own: Object, settings: Settings, seen: Observed, problems: list[str]) -> Wanted | str:
    """From our own values for it. Where the cluster has one of its own, its namespace."""
    chart, installed = _charts.catalogue(settings)[key], seen.own_release(key)
    if key not in ("slurm", LOCAL_PATH, "prometheus", "dcgm") and (namespace := theirs(key, chart, seen)):
        return namespace
    if not installed and seen.release(chart.release, chart.namespace):
        problems.append(
            f"The Helm release {chart.namespace}/{chart.release} exists, and this collection did not install it. "
            + ("Choose another sunk_namespace." if key == "slurm" else "Rename or uninstall it.")
        )
    if installed and not _charts.asked_version(settings, key):
        chart = replace(chart, version=installed.version)
    final = _lock_toleration.kept_in(_raw.laid_over(own, settings["sunk_chart_values"].get(key, {})))
    return Wanted(chart, final, installed, seen.values.get(key, {}))


def wanted(
    design: Design, seen: Observed, monitoring: _monitoring.Plan, problems: list[str]
) -> tuple[dict[str, Wanted], dict[str, str]]:
    """Our releases by key, in their order; and the namespace of each dependency that the cluster has of its own."""
    values = _own_values(design, seen)
    values.update({"prometheus" if chart is _monitoring.STACK else "dcgm": own for chart, own in monitoring.releases})
    every = {key: one(key, own, design.settings, seen, problems) for key, own in values.items()}
    found = {key: each for key, each in every.items() if isinstance(each, Wanted)}
    found["slurm"].values = backend_of(design).finished(design, found["slurm"].values)
    return found, {key: each for key, each in every.items() if isinstance(each, str)}


def gpus_of(resources: Object) -> int:
    return count((resources.get("limits") or {}).get(GPU))


def gres_problems(declared: dict[str, tuple[Object, str]]) -> Iterator[str]:
    """Our own values take both from one number. Raw values could part them, and the GPUs would sit idle."""
    for name, (resources, gres) in declared.items():
        if gpus_in(gres) != gpus_of(resources):
            yield (
                f'sunk_chart_values leaves the group "{name}" with a limit of {gpus_of(resources)} GPUs and '
                f"{f'the Gres {gres}' if gres else 'no Gres'}. Set gpus in sunk_node_groups instead, which gives both."
            )
