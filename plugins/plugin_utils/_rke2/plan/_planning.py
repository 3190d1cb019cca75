"""What the phases of a plan, and the add-ons, work on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable

from ..settings._version import Version
from ._plan import Plan
from ._state import Cluster, Findings, Host
from .host._host_steps import Context


@dataclass
class Request:
    """What the run is asked to do, and what it found on the controller."""

    parts: tuple[str, ...] | None = None  # the roles to act for: None for all, and empty to verify only
    from_channel: str | None = None
    kubeconfig: str | None = None
    identity: str = ""  # of this run, for the Lease
    is_dead: Callable[[str], bool] = lambda _holder: False


@dataclass
class Planning:
    cluster: Cluster
    request: Request
    parts: tuple[str, ...]
    findings: Findings
    plan: Plan = field(default_factory=Plan)
    ended: bool = False  # no later phase can decide anything
    # In the order in which the phases fill them in:
    context: Context = field(init=False)
    version: Version = field(init=False)  # for hosts that join
    chart_version: Version = field(init=False)  # the release whose charts and Helm controller are in force
    running: list[Host] = field(default_factory=list)  # the servers that run or will, the best for API work first
    manifests: dict[str, str] = field(default_factory=dict)  # their text by file name, which may hold secrets

    @property
    def servers_in_run(self) -> list[Host]:
        return [server for server in self.running if server.settings and not server.in_maintenance]

    def verifies(self, role: str) -> bool:
        return role in self.parts or not self.parts
