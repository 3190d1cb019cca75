"""What a Node's object says about its hardware, and which Nodes are for jobs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._slurm import _lock as _slurm_lock
from ....module_utils._slurm import _slurm
from ..._base.kube import _quantities

GPU = "nvidia.com/gpu"
SERVER_LABEL = "node-role.kubernetes.io/control-plane"
GKE_POOL_LABEL, GKE_DRIVER_DIR = "cloud.google.com/gke-nodepool", "/usr/local/nvidia"


@dataclass(frozen=True)
class Node:
    raw: Object

    @property
    def name(self) -> str:
        return str(self.raw["metadata"]["name"])

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.raw["metadata"].get("labels", {}))

    @property
    def annotations(self) -> dict[str, str]:
        return dict(self.raw["metadata"].get("annotations", {}))

    def info(self, key: str) -> str:
        """Such as `kernelVersion`."""
        return str(self.raw["status"].get("nodeInfo", {}).get(key, ""))

    @property
    def group(self) -> str | None:
        return self.labels.get(_slurm.GROUP_LABEL)

    @property
    def taints(self) -> list[Object]:
        return _slurm_lock.lasting_taints(self.raw)

    @property
    def addresses(self) -> list[str]:
        return [each["address"] for each in self.raw["status"].get("addresses", []) if each["type"].endswith("IP")]

    def allocatable(self, resource: str) -> Any:
        return self.raw["status"].get("allocatable", {}).get(resource, 0)

    def capacity(self, resource: str) -> Any:
        return self.raw["status"].get("capacity", {}).get(resource, 0)

    @property
    def cpus(self) -> int:
        return _quantities.count(self.capacity("cpu"))

    @property
    def gpus(self) -> int:
        """The cards. The label comes first: a device plugin counts time slices, and nothing while it restarts."""
        return _quantities.count(self.labels.get("nvidia.com/gpu.count") or self.capacity(GPU))

    @property
    def has_nvidia_cards(self) -> bool:
        """As feature discovery sees it, which needs no driver."""
        found = (f"feature.node.kubernetes.io/pci-{kind}10de.present" for kind in ("", "0300_", "0302_"))
        return any(self.labels.get(key) == "true" for key in (f"{GPU}.present", *found))

    @property
    def gpu_type(self) -> str:
        """A part of the name that Slurm detects, as a Gres type has to be: `a100`, `gtx_1080`. Empty if unknown."""
        product = self.labels.get("nvidia.com/gpu.product") or self.labels.get("cloud.google.com/gke-accelerator", "")
        words = [
            word for word in re.split(r"[-_]", product.lower()) if word not in ("nvidia", "tesla", "geforce", "quadro")
        ]
        model = next((place for place, word in enumerate(words) if re.search(r"\d", word)), -1)
        return "_".join(words[: model + 1])


def of_hosts(hosts: Mapping[str, Sequence[str]], nodes: Sequence[Node]) -> tuple[list[Node], list[str]]:
    """The Nodes of these inventory hosts, and the hosts that have none."""
    by_identity = {key: node for node in nodes for key in (*node.addresses, node.name)}
    found = {host: next((by_identity[key] for key in keys if key in by_identity), None) for host, keys in hosts.items()}
    return [node for node in found.values() if node], [host for host, node in found.items() if not node]


def workers(nodes: Sequence[Node]) -> list[Node]:
    """For a cluster that no inventory describes."""
    roles = (SERVER_LABEL, "node-role.kubernetes.io/etcd")
    return [node for node in nodes if not any(role in node.labels for role in roles)] or list(nodes)


def tolerations(nodes: Iterable[Node]) -> list[Object]:
    pairs = sorted({(taint["key"], taint["effect"]) for node in nodes for taint in node.taints})
    return [
        *({"key": key, "operator": "Exists", "effect": effect} for key, effect in pairs),
        dict(_slurm_lock.TOLERATION),
    ]


def required(*terms: Mapping[str, str]) -> Object:
    """An affinity for the nodes that have all the labels of any one of these."""
    alternatives = [
        {"matchExpressions": [{"key": key, "operator": "In", "values": [term[key]]} for key in sorted(term)]}
        for term in terms
    ]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": alternatives}}}


def control_affinity(selector: Mapping[str, str]) -> Object:
    """There is always a required part, to replace the one in SUNK's charts that asks for CoreWeave's nodes."""
    apart = {"matchExpressions": [{"key": _slurm.GROUP_LABEL, "operator": "DoesNotExist"}]}
    affinity = required(selector or {"kubernetes.io/os": "linux"})
    affinity["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] = [{"weight": 100, "preference": apart}]
    return affinity
