"""The install job: renders a chart stand-in, applies it and prunes what it no longer holds."""

from __future__ import annotations

import json
import sys
from functools import reduce

import yaml

from support.kube import ApiError, Kube, resource, secret_data
from support.runtime import Json, merge

from . import charts
from .controller import API, order_path


def _render(name: str, order: Json) -> list[Json]:
    chart = charts.registry().get(order["chart"])
    if not chart:
        raise charts.RenderError(f'chart "{order["chart"]}" has no stand-in')
    layers = [yaml.safe_load(layer) or {} for layer in order["values"]]
    for path, value in order["set"].items():
        typed = {"true": True, "false": False}.get(value, value)
        layers.append(reduce(lambda inner, key: {key: inner}, reversed(path.split(".")), typed))
    values = reduce(merge, layers, chart.DEFAULTS)
    return list(chart.render(charts.Release(name, order["namespace"], order["version"]), values))


def main() -> int:
    kube, (namespace, name) = Kube.in_pod(), sys.argv[1:]
    path = order_path(namespace, name)
    state = secret_data(kube.get(path))
    order, installed = json.loads(state["order"]), json.loads(state.get("objects", "[]"))
    if state.get("status") == "failed":
        if order["failurePolicy"] == "abort":
            message = "Release status is 'failed' and failure policy is 'abort'; waiting for operator intervention"
            status = {"conditions": [{"type": "Failed", "status": "True", "message": message}]}
            kube.patch(f"{API}/namespaces/{namespace}/helmcharts/{name}/status", {"status": status})
            print(message)
            return 1
        print(f"Uninstalling failed release {name}")
        for owned in installed:
            kube.delete(owned)
    try:
        items = _render(name, order)
    except (charts.RenderError, yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        print(f"Error: INSTALLATION FAILED: {error}")
        return 1
    if order["createNamespace"]:
        kube.apply(resource("v1", "Namespace", order["namespace"]), "helm")
    try:
        installed, outcome = kube.apply_set(items, installed, "helm", order["namespace"]), "deployed"
    except ApiError as error:
        print(f"Error: UPGRADE FAILED: {error}")
        outcome = "failed"
    kube.patch(path, {"stringData": {"status": outcome, "objects": json.dumps(installed)}})
    print(f"NAME: {name}\nSTATUS: {outcome}")
    return int(outcome == "failed")
