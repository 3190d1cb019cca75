"""What Slurm would do on a cluster that does not exist yet: for download.yml, check mode and GKE."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..settings import _users
from ..settings._types import Settings
from ..values._nodes import GPU, Node
from . import _plan
from ._observe import Observed
from ._stages import Plan

KUBERNETES = "v1.34.0"


def blank_plan(settings: Settings, gpus: bool) -> Plan:
    """For one node that anything fits on, and no dependency in place."""
    size = {"cpu": "256", "memory": "1Ti", **({GPU: "1"} if gpus else {})}
    node = Node({"metadata": {"name": "node"}, "spec": {}, "status": {"capacity": size, "allocatable": size}})
    anywhere: Settings = {**settings, "sunk_node_groups": [], "sunk_control_selector": {}, "sunk_partitions": []}
    anywhere["sunk_device_plugin"] = settings["sunk_device_plugin"] and gpus
    return forecast(anywhere, [node])


def forecast(settings: Settings, nodes: list[Node]) -> Plan:
    """For these nodes, with no dependency in place."""
    # These refer to what only the real cluster has, and change no chart or image.
    blank: Settings = {
        **settings,
        "hosts": {},
        "sunk_infiniband_resource": None,
        "sunk_storage_class": None,
        "sunk_home_storage_class": None,
        "sunk_mounts": [],
    }
    if settings["sunk_home_claim"]:  # like a claim, an export needs no server of ours
        blank["sunk_home_claim"], blank["sunk_home_nfs"] = None, "server:/"
    return _plan.make(blank, Observed(KUBERNETES, nodes), _users.first_user("", "key"), "password")


def images_in(data: Any) -> Iterator[str]:
    """In rendered manifests. Operators get the images that they start as arguments."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from [value] if key == "image" and isinstance(value, str) else images_in(value)
    elif isinstance(data, list):
        words = [word for item in data if isinstance(item, str) for word in item.split("=", 1)]
        for flag, value in zip(words, words[1:]):
            if flag.startswith("--") and flag.endswith(("-image", "-config-reloader")) and "/" in value:
                yield value
        for item in data:
            yield from images_in(item)
