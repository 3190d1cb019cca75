"""The final look at nodes and manifests."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple, TypedDict

from .._base import _wait
from .._kube import _helm_charts, _ingress, _nodes
from .._kube._api import ServerApi
from . import _manifests


class Verified(TypedDict):
    nodes: dict[str, _nodes.Node]
    node_problems: dict[str, str]
    problems: list[str]
    no_network: bool
    settled: bool


class _Look(NamedTuple):
    nodes: dict[str, _nodes.Node]
    problems: dict[str, str]
    unapplied: list[str]
    stuck: bool


def verify(
    kubectl: ServerApi, data_dir: str, names: list[str], timeout: int, copies: Collection[str] = (), extras: bool = True
) -> Verified:
    """Wait for the named nodes to be Ready, for our manifests to be applied, and for the ingress's pods.

    Without `extras`, the user's own manifests are left for later.
    """
    network = _helm_charts.network_watch(kubectl)

    def look() -> _Look:
        nodes = {node["name"]: node for node in map(_nodes.summary, kubectl.items("/api/v1/nodes"))}
        problems = {name: "the node has not registered" for name in names if name not in nodes}
        for name in nodes.keys() & set(names):
            if not nodes[name]["ready"]:
                problems[name] = f"the node is not Ready: {nodes[name]['why_not_ready']}"
        unapplied = _manifests.unapplied(kubectl, data_dir, copies)
        unapplied = [name for name in unapplied if extras or not name.startswith(_manifests.EXTRA_PREFIX)]
        # A manifest that is yet to be applied may hold the cure.
        stuck = bool(problems) and not unapplied and network.gives_up(problems)
        return _Look(nodes, problems, unapplied, stuck)

    seen = _wait.poll(look, lambda seen: seen.stuck or not (seen.problems or seen.unapplied), timeout)
    problems = _manifests.complaints(kubectl, seen.unapplied) + (network.causes if seen.stuck else [])
    settled = not problems and not seen.problems
    problems += _ingress.wait(kubectl, [seen.nodes[name] for name in names], timeout) if settled else []
    return {
        "nodes": seen.nodes,
        "node_problems": seen.problems,
        "problems": problems,
        "no_network": seen.stuck and not any(node["ready"] for node in seen.nodes.values()),
        "settled": settled,
    }
