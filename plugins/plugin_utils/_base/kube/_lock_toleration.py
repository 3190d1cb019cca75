"""The lock toleration, for the charts that other roles install."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from ....module_utils._base._data import Values
from ....module_utils._slurm._lock import TAINT, TOLERATION, tolerates

_CONTROL_PLANE = (
    {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"},
    {"key": "node-role.kubernetes.io/etcd", "operator": "Exists", "effect": "NoExecute"},
)
_GPU_OPERATOR = ({"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"},)
# Each chart's lists of tolerations, with their defaults: Helm replaces a list whole.
LISTS: dict[str, dict[str, tuple[Values, ...]]] = {
    "rke2-coredns": {"": _CONTROL_PLANE, "autoscaler": _CONTROL_PLANE},
    "rke2-ingress-nginx": {"controller": (), "controller.admissionWebhooks.patch": (), "defaultBackend": ()},
    "rke2-traefik": {"": ()},
    "rke2-metrics-server": {"": ()},
    "rke2-snapshot-controller": {"controller": _CONTROL_PLANE, "webhook": ()},
    "rke2-cilium": {"operator": (), "hubble.relay": (), "hubble.ui": (), "certgen": (), "clustermesh.apiserver": ()},
    "nvidia-device-plugin": {"": ()},
    "gpu-operator": {
        "daemonsets": (),
        "operator": _GPU_OPERATOR,
        **{f"node-feature-discovery.{part}": _GPU_OPERATOR for part in ("master", "gc", "worker")},
    },
}
# For RKE2's `helm-controller-arg`. Without it, no packaged chart can change while every node runs a job.
HELM_JOBS = f"job-tolerations={json.dumps([TOLERATION], separators=(',', ':'))}"


def with_lock(tolerations: Iterable[Values]) -> list[Values]:
    found = list(tolerations)
    return found if tolerates(found, TAINT) else [*found, dict(TOLERATION)]


def _append(values: Values, keys: list[str], default: Iterable[Values]) -> Values:
    if keys:
        return {**values, keys[0]: _append(values.get(keys[0]) or {}, keys[1:], default)}
    return {**values, "tolerations": with_lock(values.get("tolerations", default) or [])}


def tolerating(chart: str, values: Values) -> Values:
    """The values with the toleration added to each of the chart's lists, the user's own included."""
    for path, default in LISTS.get(chart, {}).items():
        values = _append(values, path.split(".") if path else [], default)
    return values


def kept_in(values: Any) -> Any:
    """The values with the toleration in every list of tolerations, so that raw values cannot drop it."""
    if not isinstance(values, dict):
        return values
    return {
        key: with_lock(value) if key == "tolerations" and isinstance(value, list) else kept_in(value)
        for key, value in values.items()
    }


def packaged(config: Mapping[str, Any], ingress: str | None) -> list[str]:
    """Those of RKE2's own charts with such lists that this config has installed."""
    charts = ["rke2-coredns", "rke2-metrics-server", "rke2-snapshot-controller", *filter(None, [ingress])]
    return [chart for chart in charts if chart not in config.get("disable", [])]
