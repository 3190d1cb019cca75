"""Keeping runs apart: the Lease in the API, and the lock on a server for when there is no API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, TypedDict

from ....module_utils._base import _paths
from ....module_utils._kube import _lease
from ._state import Cluster, Findings


class Locked(TypedDict):
    host: str
    data_dir: str
    state: str
    blank: bool  # it must still be, since the run founds a cluster


class Lock(TypedDict):
    identity: str
    replaces: str  # a holder that is known to be gone
    seconds: int
    servers: list[Locked]  # the first has the lock


@dataclass
class Claim:
    cluster: Cluster
    identity: str
    is_dead: Callable[[str], bool]

    @property
    def lease(self) -> _lease.Holder | None:
        return self.cluster.api["lease"] if self.cluster.api else None

    def is_ours(self, held: _lease.Holder | None) -> bool:
        """An operation holds both through the converge that it ends with."""
        return held is not None and held["identity"] == self.identity

    def replaces(self, held: _lease.Holder | None) -> str:
        """The holder, if it is known to be gone."""
        if held is None or self.is_ours(held):
            return ""
        return held["identity"] if self.cluster.leading["rke2_break_lease"] or self.is_dead(held["identity"]) else ""

    def check(self, findings: Findings) -> None:
        def live(held: _lease.Holder) -> bool:
            return not (self.is_ours(held) or self.replaces(held))

        if self.lease and live(self.lease):
            findings.refuse(None, f"Nothing is done, since {_lease.held_message(self.lease)}")
            return
        for server in self.cluster.servers:
            if server.reachable and (held := server.rke2["lock"]) and live(held):
                findings.refuse(server, f"nothing is done, since {_lease.held_message(held, _paths.LOCK)}")

    def lock(self, seconds: int, founding: bool = False) -> Lock | None:
        """On the first server by name, so that runs with any order and any limit meet there."""
        seen = [server for server in self.cluster.servers if server.reachable]
        servers = [
            Locked(
                host=server.name,
                data_dir=server.rke2["data_dir"],
                state="held" if server is seen[0] else "checked",
                blank=founding and not server.rke2["server_data"] and server.service["state"] == "inactive",
            )
            for server in (seen if founding else seen[:1])
        ]
        if not servers:
            return None
        return Lock(
            identity=self.identity, replaces=self.replaces(seen[0].rke2["lock"]), seconds=seconds, servers=servers
        )
