"""The order in which services start and restart. The hosts of one wave go together."""

from __future__ import annotations

from dataclasses import dataclass

from . import _quorum, _settings
from ._errors import some
from ._host_steps import DEFER, FOUND, JOIN, REFRESH, REPAIR, RESTART, Steps
from ._state import Cluster, Findings, Host


@dataclass
class Wave:
    role: str
    action: str
    hosts: list[str]
    blocking: bool = True  # a failure here stops all later waves
    guarded: bool = False  # etcd is asked just before
    snapshot: str = ""  # the server that takes one just before
    lease: bool = False
    tokens: bool = False  # it needs the cluster's tokens


def arrange(cluster: Cluster, steps: dict[str, Steps], findings: Findings) -> list[Wave]:
    def doing(hosts: list[Host], *actions: str) -> list[Host]:
        return [host for host in hosts if host.name in steps and steps[host.name].action in actions]

    def together(role: str, action: str, hosts: list[Host], blocking: bool = True) -> list[Wave]:
        return [Wave(role, action, [host.name for host in hosts], blocking)] if hosts else []

    servers, agents = cluster.servers, cluster.agents
    repairs = doing(servers, REPAIR)
    # A member that is unwell goes first, while the others still carry it.
    restarts = sorted(doing(servers, RESTART), key=lambda server: server.etcd_healthy and server.up)
    joins = doing(servers, JOIN)
    _check_quorum(cluster, steps, repairs, restarts, joins, findings)

    # Members that are down start together: alone, none would find the quorum that it waits for.
    waves = together("server", FOUND, doing(servers, FOUND)) + together("server", REPAIR, repairs)
    waves += [Wave("server", RESTART, [server.name], guarded=True) for server in restarts]
    waves += together("server", REFRESH, doing(servers, REFRESH, DEFER))
    waves += [Wave("server", JOIN, [server.name], guarded=True) for server in joins]
    waves += together("agent", JOIN, doing(agents, JOIN, REPAIR, REFRESH, DEFER), blocking=False)
    rolling = doing(agents, RESTART)
    size = _settings.batch_size(cluster.leading["rke2_batch_size"], len(cluster.inventory.agents))
    for start in range(0, len(rolling), size):
        waves += together("agent", RESTART, rolling[start : start + size])

    for wave in waves:
        wave.tokens = wave.action != FOUND and any(steps[name].credentials for name in wave.hosts)
        wave.lease = bool(cluster.members) and (wave.action == RESTART or wave.guarded)
    if waves and cluster.api is None:
        waves[0].lease = False  # the Lease lives in the API, which this wave is to bring back
    risky = (w for w in waves if w.role == "server" and (w.action == RESTART or _upgrades(w, cluster, steps)))
    # Taking one needs a running rke2-server. Starting the only one there is comes before any snapshot.
    able = [server for server in cluster.members if server.up and server.etcd_healthy] or (repairs if restarts else [])
    if able and (first := next(risky, None)):
        first.snapshot = able[0].name
    return waves


def _upgrades(wave: Wave, cluster: Cluster, steps: dict[str, Steps]) -> bool:
    return wave.action == REPAIR and any(_changes_version(cluster.hosts[name], steps) for name in wave.hosts)


def _changes_version(host: Host, steps: dict[str, Steps]) -> bool:
    return host.installed is not None and str(host.installed) != steps[host.name].version


def _check_quorum(
    cluster: Cluster,
    steps: dict[str, Steps],
    repairs: list[Host],
    restarts: list[Host],
    joins: list[Host],
    findings: Findings,
) -> None:
    """Refuse what could not pass the live check even if every repair works."""
    members = cluster.etcd_members
    if not any(server.up and server.etcd_healthy for server in cluster.members):
        for server in repairs + restarts:
            if _changes_version(server, steps):
                findings.refuse(
                    server, "an upgrade needs a snapshot, and no server is up. Run without rke2_version first."
                )
    if cluster.members and cluster.api is None and not repairs and not any(s.etcd_healthy for s in restarts):
        findings.refuse(None, _no_api(cluster))
        return
    # A running member is unhealthy for as long as the quorum is missing, so count on it after a repair.
    recovering = [server for server in cluster.members if server.etcd_members and cluster.api is None]
    healthy = {server.node_name for server in cluster.members if server.etcd_healthy}
    healthy.update(server.node_name for server in repairs + recovering)
    for server in restarts if members else []:
        if reason := _quorum.against_restart(server.node_name, members, healthy):
            findings.refuse(server, reason)
        healthy.add(server.node_name)
    for server in joins:
        if reason := _quorum.against_join([m for m in members if m["node"] != server.node_name], healthy):
            findings.refuse(server, reason)
    if restarts and 0 < len(members) < 3:
        gap = (
            "The API is away while a server restarts: with fewer than three, etcd cannot spare one. Pods keep running."
        )
        findings.note(None, gap)


def _no_api(cluster: Cluster) -> str:
    states = [
        f"{server.name} "
        + (f"has rke2-server {server.service['state']}" if server.reachable else "could not be observed")
        for server in cluster.servers
        if server.member or not server.reachable
    ]
    return (
        f"No server's API answers: {some(states)}. Run site.yml with the stopped servers inside --limit and --tags, "
        "which starts them. If most are gone for good, use playbooks/restore.yml."
    )
