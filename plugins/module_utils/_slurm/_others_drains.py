"""Keeping an administrator's drain while Slinky replaces the node's pod.

The old pod overwrites the reason as it ends, and the operator opens a node whose pod is new. So a reservation keeps
jobs away meanwhile, and holds the reason for any later run.
"""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Iterable
from urllib.parse import quote, unquote

from .._base import _wait
from .._kube._kubectl import is_ready
from ._slurm import Node, Slurm

_NAME = "kubemesh-drained-"
# The operator notes a new pod on its node, and opens the node with its next request.
_SETTLING = 3


def kept(slurm: Slurm) -> dict[str, str]:
    """Each such node's reason."""
    if slurm.record.get("backend") != "slinky":
        return {}
    listed = slurm.run("scontrol", "--oneliner", "show", "reservations")
    return {
        name: unquote(why) for name, why in re.findall(rf"^ReservationName={_NAME}(\S+) .*Comment=(\S+)", listed, re.M)
    }


def keep(slurm: Slurm, nodes: Iterable[Node]) -> None:
    drained = [node for node in nodes if node.drained_by_others and slurm.record.get("backend") == "slinky"]
    known = kept(slurm) if drained else {}
    for node in (node for node in drained if node.name not in known):
        what = (f"ReservationName={_NAME}{node.name}", f"Nodes={node.name}", f"Comment={quote(node.reason)}")
        how = ("Users=root", "StartTime=now", "Duration=infinite", "Flags=MAINT,IGNORE_JOBS")
        slurm.run("scontrol", "create", "reservation", *what, *how)


def forget(slurm: Slurm, names: Iterable[str]) -> None:
    for name in names:
        slurm.run("scontrol", "delete", f"ReservationName={_NAME}{name}")


def put_back(slurm: Slurm, elsewhere: Collection[str], timeout: int) -> list[str]:
    """Drains each node again once the operator has seen its pod. Until then, its reservation stays."""
    reasons = {name: why for name, why in kept(slurm).items() if name not in elsewhere}
    if not reasons:
        return []
    up = {node["metadata"]["name"].partition(".")[0] for node in slurm.api.items("/api/v1/nodes") if is_ready(node)}
    awaited = (
        reasons.keys()
        & up
        & {host.partition(".")[0] for own in slurm.record["groups"].values() for host in own["nodes"]}
    )

    def seen() -> set[str]:
        pods = [pod for pod in slurm.pods("compute") if is_ready(pod) and slurm.node_name(pod) in awaited]
        noted = slurm.run("sinfo", "--all", "--Node", "--noheader", "--Format=Comment:1000")
        return {slurm.node_name(pod) for pod in pods if f'"{pod["metadata"]["name"]}"' in noted}

    names = sorted(_wait.poll(seen, lambda found: found == awaited, min(timeout, 180)))
    time.sleep(_SETTLING if names else 0)
    for name in names:
        slurm.run("scontrol", "update", f"NodeName={name}", "State=DRAIN", f"Reason={reasons[name]}")
    forget(slurm, names)
    return names
