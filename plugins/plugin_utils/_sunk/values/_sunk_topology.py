"""A tree topology for SUNK from a node label. Its nodes are named after their pods, so the file follows those."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ....module_utils._base._data import Object
from ....module_utils._slurm._slurm import role_of
from ..._base import _yaml
from ..._base._controller_tools import parse_version
from ._design import Design

NAME = "slurm-topology"


def switches(design: Design) -> dict[str, str]:
    """By node. Empty where SUNK generates its own."""
    settings = design.settings
    wanted = settings["sunk_backend"] == "sunk" and settings["sunk_topology"] and settings["sunk_topology_label"]
    return {node.name: design.switch(node) for group in design.groups for node in group.nodes if wanted}


def text(file: str, by_node: Mapping[str, str], pods: Iterable[Object]) -> str:
    leaves: dict[str, list[str]] = {}
    for pod in pods:
        if role_of(pod) == "compute" and (switch := by_node.get(pod["spec"].get("nodeName"))):
            leaves.setdefault(switch, []).append(pod["spec"].get("hostname") or pod["metadata"]["name"])
    nodes = {name: ",".join(sorted(leaves[name])) for name in sorted(leaves)}
    if file.endswith(".conf"):
        root = [f"SwitchName=root Switches={','.join(nodes)}"] if nodes else ["# No compute pod runs yet."]
        return "\n".join([*(f"SwitchName={name} Nodes={own}" for name, own in nodes.items()), *root, ""])
    return tree({name: nodes.get(name, "") for name in sorted({*by_node.values()})})


def tree(leaves: Mapping[str, str]) -> str:
    """topology.yaml, from each leaf switch's nodes."""
    own = [
        {"switch": "root", "children": ",".join(leaves)},
        *({"switch": name, "nodes": nodes} for name, nodes in leaves.items()),
    ]
    return _yaml.dump([{"topology": "tree", "cluster_default": True, "tree": {"switches": own}}])


def objects(design: Design, pods: Iterable[Object]) -> list[Object]:
    if not (by_node := switches(design)):
        return []
    file = "topology.yaml" if parse_version(design.settings["sunk_chart_version"] or "0") >= (8, 2) else "topology.conf"
    own = [pod for pod in pods if pod["metadata"]["namespace"] == design.settings["sunk_namespace"]]
    return [design.object("v1", "ConfigMap", NAME, data={file: text(file, by_node, own)})]
