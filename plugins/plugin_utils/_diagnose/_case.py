"""What diagnose.yml knows of a cluster, however damaged."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict

from ...module_utils._base._data import Vars
from ...module_utils._diagnose import _cluster, _host
from ...module_utils._host._network import Probe
from .._base._errors import InvalidValue
from .._rke2.plan import _identity, _maintenance
from .._rke2.plan._state import SUPERVISOR_PORT, Cluster, Findings, Host
from .._rke2.run._progress import failure_of
from .._rke2.settings._config_layers import uses_cilium


class Question(TypedDict):
    """The arguments of the module rke2_diagnose."""

    role: str
    data_dir: str
    source: str
    targets: list[Probe]
    cluster: bool
    cilium: bool


class Case:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.damaged: dict[str, str] = {}  # why a host's config cannot be read
        self.silent: dict[str, str] = {}  # why a host gave no evidence
        self.hosts: dict[str, _host.Evidence] = {}
        self.api: _cluster.Evidence | None = None
        for host in cluster.hosts.values():
            host.selected = host.settings is not None
            for config in ("disk_config", "live_config") if host.reachable else ():
                try:
                    getattr(host, config)
                except InvalidValue as error:
                    self.damaged[host.name] = str(error)
                    setattr(host, config, {})
        _identity.assign(cluster, Findings())
        _maintenance.name_nodes(cluster, Findings(), every=True)

    def questions(self) -> dict[str, Question]:
        servers = [server for server in self.cluster.members if server.node_ip]
        ports = [
            (server, Probe(address=server.node_ip[0], port=port, listening=True))
            for server in servers
            for port in (SUPERVISOR_PORT, 6443, 2380)
            if port in server.machine["listening"]
        ]
        return {host.name: self._question(host, ports) for host in self.cluster.hosts.values() if host.reachable}

    def _question(self, host: Host, ports: list[tuple[Host, Probe]]) -> Question:
        return Question(
            role=host.role,
            data_dir=host.rke2["data_dir"],
            source=next(iter(host.node_ip), ""),
            targets=[port for to, port in ports if to is not host and (port["port"] != 2380 or host.shape.etcd)],
            cluster=host is self.cluster.api_server,
            cilium=uses_cilium(self.cluster.server_config),
        )

    def take(self, answers: Mapping[str, Vars]) -> None:
        for name, answer in answers.items():
            if failure := failure_of(answer, "host"):
                self.silent[name] = failure
            elif "host" in answer:
                self.hosts[name], self.api = answer["host"], answer["cluster"] or self.api
