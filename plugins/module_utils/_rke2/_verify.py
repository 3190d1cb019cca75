"""The final look at nodes and manifests."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .._base import _wait
from .._kube import _helm_charts, _nodes
from .._kube._kubectl import Kubectl, warnings_about
from . import _manifests


def verify(
    kubectl: Kubectl, data_dir: str, names: list[str], timeout: int, copies: Collection[str] = ()
) -> dict[str, Any]:
    """Wait for the named nodes to be Ready and for our manifests to be applied."""
    network = _helm_charts.network_watch(kubectl)

    def look() -> dict[str, Any]:
        nodes = {node["name"]: node for node in map(_nodes.summary, kubectl.items("/api/v1/nodes"))}
        problems = {name: "the node has not registered" for name in names if name not in nodes}
        for name in nodes.keys() & set(names):
            if not nodes[name]["ready"]:
                problems[name] = f"the node is not Ready: {nodes[name]['why_not_ready']}"
        unapplied = _manifests.unapplied(kubectl, data_dir, copies)
        # A manifest that is yet to be applied may hold the cure.
        stuck = bool(problems) and not unapplied and network.gives_up(problems)
        return {"nodes": nodes, "node_problems": problems, "unapplied": unapplied, "stuck": stuck}

    seen = _wait.poll(look, lambda seen: seen["stuck"] or not (seen["node_problems"] or seen["unapplied"]), timeout)
    seen["problems"] = [
        f"RKE2 has not applied the manifest {name}{warnings_about(kubectl, 'kube-system', _manifests.addon_name(name))}"
        for name in seen.pop("unapplied")
    ]
    stuck = seen.pop("stuck")
    seen["problems"] += network.causes if stuck else []
    seen["no_network"] = stuck and not any(node["ready"] for node in seen["nodes"].values())
    return {**seen, "settled": not seen["problems"] and not seen["node_problems"]}
