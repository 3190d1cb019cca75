"""Wanted and observed state together, as the planner sees it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from ....module_utils import _observe
from ....module_utils._base import _paths
from ....module_utils._base._data import Config, Object
from ....module_utils._host._machine import Machine
from ....module_utils._kube import _nodes, _volumes
from ....module_utils._observe import Observation
from ....module_utils._operations._patch import Pending
from ....module_utils._rke2 import _encryption, _installation, _shape, _token
from ....module_utils._rke2._etcd import Member
from ....module_utils._rke2._installation import Installation
from ..settings import _config, _version
from ..settings._inventory import Inventory
from ..settings._settings import ARCHITECTURES, Settings
from ..settings._version import Version

SUPERVISOR_PORT = 9345


@dataclass
class Host:
    name: str
    role: str
    settings: Settings | None  # None outside --limit
    observed: Observation | None  # None when the host could not be observed
    error: str | None = None
    selected: bool = False  # inside --limit and --tags, and not in maintenance
    pending: Pending | None = None  # in patch.yml
    # Decided by _identity:
    node_name: str = ""
    node_ip: list[str] = field(default_factory=list)
    # Decided by the add-ons:
    labels: dict[str, str] = field(default_factory=dict)
    restart_reasons: list[str] = field(default_factory=list)
    runtimes: list[str] = field(default_factory=list)  # for containers, installed before RKE2 starts

    @property
    def seen(self) -> Observation:
        if self.observed is None:
            raise LookupError(f"{self.name} could not be observed")
        return self.observed

    @property
    def reachable(self) -> bool:
        return self.observed is not None

    @property
    def changeable(self) -> bool:
        return self.selected and self.reachable

    @property
    def in_maintenance(self) -> bool:
        return self.settings is not None and bool(self.settings["rke2_maintenance"])

    @property
    def wanted(self) -> Settings:
        if self.settings is None:
            raise LookupError(f"{self.name} is outside this run")
        return self.settings

    @property
    def machine(self) -> Machine:
        return self.seen["machine"]

    @property
    def rke2(self) -> Installation:
        return self.seen["rke2"]

    @property
    def files(self) -> dict[str, str]:
        return dict(self.rke2["files"])

    @property
    def service(self) -> _installation.Service:
        return self.rke2["services"][self.role]

    @property
    def up(self) -> bool:
        return self.reachable and self.service["state"] == "active"

    @property
    def member(self) -> bool:
        """Whether it holds a part of a cluster: etcd's data on a server that runs etcd, or a kubelet's identity."""
        if not self.reachable:
            return False
        rke2 = self.seen["rke2"]
        if self.role == "agent":
            return bool(rke2["agent_data"])
        joined = rke2["server_data"] and rke2["agent_data"]
        return bool(rke2["etcd_data"] or (joined and not _shape.of(self.live_config.get).etcd))

    @property
    def shape(self) -> _shape.Shape:
        """The one that it joined with, or else the one that it is to have."""
        if self.role == "agent":
            return _shape.AGENT
        config = (
            self.settings.config if self.settings and not self.member else self.live_config if self.reachable else {}
        )
        return _shape.of(config.get)

    @property
    def data_dir(self) -> str:
        """The one that it joined with, or else the one that it is to have."""
        return self.rke2["data_dir"] if self.member or not self.settings else self.settings.data_dir

    @property
    def holds_data(self) -> bool:
        """Whether it can run with no other server, which a control-plane-only one cannot."""
        return self.shape.etcd or self.shape.external

    @property
    def healthy(self) -> bool:
        return self.etcd_healthy if self.shape.etcd else self.serves_api

    @property
    def architecture(self) -> str:
        return ARCHITECTURES.get(self.machine["machine"], "")

    @property
    def install_method(self) -> str:
        """A host keeps the one that it has. Otherwise `auto` chooses as RKE2's own installer does."""
        machine, asked = self.machine, self.wanted["rke2_install_method"]
        if binary := self.rke2["binary"]:
            return "rpm" if binary == _paths.RPM_BINARY else "tarball"
        system = machine["os"]
        by_rpm = machine["package_manager"] == "dnf" and not {"debian", "ubuntu"} & {
            system["id"],
            *system["like"].split(),
        }
        by_rpm = by_rpm or (system["id"] == "sles" and system["version"].startswith("16"))
        by_rpm = by_rpm and not (machine["transactional"] or self.wanted["rke2_artifacts_dir"])
        return str(asked) if asked != "auto" else "rpm" if by_rpm else "tarball"

    @property
    def etcd_healthy(self) -> bool:
        etcd = self.observed["etcd"] if self.observed else None
        return etcd is not None and etcd["healthy"]

    @property
    def etcd_members(self) -> list[Member] | None:
        etcd = self.observed["etcd"] if self.observed else None
        return etcd["members"] if etcd else None

    @property
    def serves_api(self) -> bool:
        return self.observed is not None and self.observed["cluster"] is not None

    @property
    def password(self) -> str:
        """That of the server token which it holds; empty for none."""
        return _token.password_of(self.rke2["token"] or "")

    @property
    def foreign(self) -> bool:
        """Whether somebody else wrote its config.yaml."""
        return not self.files.get(_paths.CONFIG, _paths.MARKER).startswith(_paths.MARKER)

    @cached_property
    def disk_config(self) -> Config:
        return _config.effective(self.files)

    @cached_property
    def live_config(self) -> Config:
        """What the running process read, or else what the next one would."""
        running = self.rke2["running"]
        return _config.effective(running["files"]) if running else self.disk_config

    @property
    def join_url(self) -> str:
        return str(self.disk_config.get("server") or "")

    @property
    def installed(self) -> Version | None:
        return _version.read(self.rke2["version"])

    @property
    def running_version(self) -> Version | None:
        running = self.rke2["running"]
        return _version.read(running["version"]) if running else None


@dataclass
class Cluster:
    inventory: Inventory
    hosts: dict[str, Host]  # those of this run, and every server

    @cached_property
    def servers(self) -> list[Host]:
        """By name, so that the inventory's order decides nothing."""
        return [host for __, host in sorted(self.hosts.items()) if host.role == "server"]

    @cached_property
    def agents(self) -> list[Host]:
        return [host for __, host in sorted(self.hosts.items()) if host.role == "agent"]

    @cached_property
    def members(self) -> list[Host]:
        return [server for server in self.servers if server.member]

    @property
    def changeable(self) -> list[Host]:
        return [host for host in self.servers + self.agents if host.changeable]

    @cached_property
    def all_seen(self) -> bool:
        names = self.inventory.servers + self.inventory.agents
        return all(name in self.hosts and self.hosts[name].reachable for name in names)

    @cached_property
    def leading(self) -> Settings:
        return self.inventory.leading

    @cached_property
    def api_server(self) -> Host | None:
        """A server whose API answers; one whose RKE2 is up, if there is a choice."""
        answering = [server for server in self.members if server.serves_api]
        return min(answering, key=lambda server: (server.in_maintenance, not server.up), default=None)

    @cached_property
    def api(self) -> _observe.Api | None:
        return self.api_server.seen["cluster"] if self.api_server else None

    @property
    def nodes(self) -> dict[str, _nodes.Node]:
        return self.api["nodes"] if self.api else {}

    @property
    def charts(self) -> list[str]:
        return self.api["charts"] if self.api else []

    def is_ready(self, node: str) -> bool:
        return node in self.nodes and self.nodes[node]["ready"]

    def labels(self, node: str) -> dict[str, str]:
        return self.nodes[node]["labels"] if node in self.nodes else {}

    def local_volumes(self, node: str) -> list[str]:
        """Those of which this node holds the only copy, for a message."""
        names = (node, self.labels(node).get("kubernetes.io/hostname"))
        held = self.api["local_volumes"] if self.api else []
        return [_volumes.described(volume) for volume in held if volume["node"] in names]

    def listed(self, path: str) -> list[Object]:
        """A collection that an add-on has asked for."""
        return self.api["lists"].get(path, []) if self.api else []

    @cached_property
    def etcd_members(self) -> list[Member]:
        """The member list, from a healthy member if there is one."""
        informed = sorted(self.members, key=lambda server: not server.etcd_healthy)
        return next((server.etcd_members for server in informed if server.etcd_members), [])

    @cached_property
    def newest_keys(self) -> list[str]:
        """The encryption keys of the server that is furthest in a rotation."""
        return max((server.rke2["encryption_keys"] for server in self.members), key=_encryption.progress, default=[])

    @cached_property
    def join_port(self) -> int:
        """That of the API address. A load balancer that nodes already use may have another than RKE2's."""
        seen = [host for host in self.servers + self.agents if host.member and host.join_url]
        urls = (urlsplit(host.join_url) for host in seen)
        return next((url.port or 443 for url in urls if url.hostname == self.leading.api_address), SUPERVISOR_PORT)

    @cached_property
    def server_config(self) -> Config:
        """The cluster's shared settings: those wanted, or those observed when no server is in this run."""
        if self.leading.role == "server":
            return self.leading.config
        observed = self.members[0].disk_config if self.members else {}
        return {key: _config.flags(key, value) for key, value in observed.items() if _config.flags(key, value)}


@dataclass
class Findings:
    """Refusals stop the run before its first change. Each entry is a host, or "", and a message."""

    refusals: list[tuple[str, str]] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    passing: set[str] = field(default_factory=set)  # the notes that no longer hold once the run is over

    def refuse(self, host: Host | None, message: str) -> None:
        self.refusals.append((host.name if host else "", message))

    def note(self, host: Host | None, message: str) -> None:
        self.notes.append((host.name if host else "", message))

    def announce(self, host: Host | None, message: str) -> None:
        """What the run will interrupt."""
        self.note(host, message)
        self.passing.add(message)


def playbook(name: str, **variables: str) -> str:
    """The command for one of our playbooks, to put in a message."""
    extra = "".join(f" -e rke2_{key}={value}" for key, value in variables.items())
    return f"`ansible-playbook playbooks/{name}.yml -i <inventory>{extra}`"


def removal_command(node: str) -> str:
    return playbook("remove_node", remove_node=node, confirm=node)
