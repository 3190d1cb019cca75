"""The order in which services start and restart. The hosts of one wave go together."""

from __future__ import annotations

from dataclasses import dataclass

from ..._base._errors import some
from ..settings import _config, _settings
from . import _maintenance, _quorum, _upgrade
from ._state import Cluster, Findings, Host
from .host._host_steps import DEFER, FOUND, JOIN, NOTHING, REFRESH, REPAIR, RESTART, Steps


@dataclass
class Wave:
    role: str
    action: str
    hosts: list[str]
    blocking: bool = True  # a failure here stops all later waves
    guarded: bool = False  # etcd is asked just before
    snapshot: str = ""  # the server that takes one just before
    snapshot_dir: str = ""
    lease: bool = False
    tokens: bool = False  # it needs the cluster's tokens
    vip: bool = False  # it needs the floating address to answer


def arrange(cluster: Cluster, steps: dict[str, Steps], findings: Findings) -> list[Wave]:
    def doing(hosts: list[Host], *actions: str) -> list[Host]:
        return [host for host in hosts if host.name in steps and steps[host.name].action in actions]

    def together(role: str, action: str, hosts: list[Host], blocking: bool = True) -> list[Wave]:
        return [Wave(role, action, [host.name for host in hosts], blocking)] if hosts else []

    _hold_back_agents(steps, cluster, findings)
    _check_api_address(steps, cluster, findings)
    servers, agents = cluster.servers, cluster.agents
    repairs = doing(servers, REPAIR)
    # A member that is unwell goes first, while the others still carry it. Then etcd, which the API depends on.
    restarts = sorted(doing(servers, RESTART), key=lambda server: (server.healthy and server.up, not server.holds_data))
    joins = doing(servers, JOIN)
    # Etcd-only servers have no API until the first control-plane server joins, and every later step needs one.
    has_api = any(server.shape.api for server in cluster.members + doing(servers, FOUND))
    opener = [] if has_api else [server for server in joins if server.shape.api][:1]
    _check_quorum(cluster, steps, repairs, restarts, joins, findings)
    _check_api(cluster, repairs + opener, restarts, findings)

    # Members that are down start together: alone, none would find the quorum that it waits for.
    waves = together("server", FOUND, doing(servers, FOUND))
    waves += together("server", REPAIR, [server for server in repairs if server.holds_data])
    waves += together("server", REPAIR, [server for server in repairs if not server.holds_data])
    waves += [Wave("server", JOIN, [server.name], guarded=server.shape.etcd) for server in opener]
    # The Lease lives in the API. Without one, the waves so far are to bring it back, or else the next is.
    without_lease = 0 if cluster.api else max(len(waves), 1)
    waves += [Wave("server", RESTART, [server.name], guarded=server.shape.etcd) for server in restarts]
    waves += together("server", REFRESH, doing(servers, REFRESH, DEFER))
    waves += [Wave("server", JOIN, [s.name], guarded=s.shape.etcd) for s in joins if s not in opener]
    waves += together("agent", JOIN, doing(agents, JOIN, REPAIR, REFRESH, DEFER), blocking=False)
    rolling = doing(agents, RESTART)
    size = _settings.batch_size(cluster.leading["rke2_batch_size"], len(cluster.inventory.agents))
    for start in range(0, len(rolling), size):
        waves += together("agent", RESTART, rolling[start : start + size])

    for wave in waves:
        wave.tokens = wave.action != FOUND and any(steps[name].credentials for name in wave.hosts)
    for wave in waves[without_lease:] if cluster.members else []:
        wave.lease = wave.action == RESTART or (wave.role, wave.action) == ("server", JOIN)
    risky = (w for w in waves if w.role == "server" and (w.action == RESTART or _upgrades(w, cluster, steps)))
    # Taking one needs a running rke2-server. Starting the only one there is comes before any snapshot.
    able = [server for server in cluster.members if server.up and server.etcd_healthy]
    able = able or [server for server in repairs if server.shape.etcd and restarts]
    first = next(risky, None)
    if first and able:
        first.snapshot, first.snapshot_dir = able[0].name, able[0].rke2["snapshot_dir"]
    elif first and cluster.members[0].shape.external:
        findings.note(None, "RKE2 takes no snapshot of an external datastore. Its backups are yours to keep.")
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
            if _changes_version(server, steps) and not server.shape.external:
                findings.refuse(
                    server, "an upgrade needs a snapshot, and no server is up. Run without rke2_version first."
                )
    if not (cluster.api or repairs or any(server.etcd_healthy for server in cluster.members)):
        return
    # A running member is unhealthy for as long as the quorum is missing, so count on it after a repair.
    recovering = [server for server in cluster.members if server.etcd_members and cluster.api is None]
    healthy = {server.node_name for server in cluster.members if server.etcd_healthy}
    healthy.update(server.node_name for server in repairs + recovering)
    # A server in maintenance may be switched off at any moment.
    away = {name for name in _maintenance.nodes(cluster) if any(member["node"] == name for member in members)}
    for server in restarts if members else []:
        if reason := _quorum.against_restart(server.node_name, members, healthy - away):
            held = f"it cannot restart while {some(sorted(away))} is in maintenance, as etcd could lose its quorum."
            findings.refuse(server, f"{held} End that maintenance first." if away else reason)
        healthy.add(server.node_name)
    for server in (server for server in joins if server.shape.etcd):
        if reason := _quorum.against_join([m for m in members if m["node"] != server.node_name], healthy):
            findings.refuse(server, reason)
    if any(server.shape.etcd for server in restarts) and 0 < len(members) < 3:
        gap = "The API is away while a server restarts: with fewer than three, etcd cannot spare one."
        findings.announce(None, gap)


def _check_api(cluster: Cluster, starting: list[Host], restarts: list[Host], findings: Findings) -> None:
    serving = [server for server in cluster.members if server.shape.api]
    if cluster.members and cluster.api is None and not starting and not any(s.etcd_healthy for s in restarts):
        findings.refuse(None, _no_api(cluster))
    elif len(serving) == 1 and serving[0] in restarts and not serving[0].shape.etcd:
        findings.announce(None, f"The API is away while {serving[0].name} restarts, as no other server has one.")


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


def _hold_back_agents(hosts: dict[str, Steps], cluster: Cluster, findings: Findings) -> None:
    """While a server's upgrade is deferred, no agent may start, or be able to boot, the newer version."""
    waiting = [
        server.name
        for server in cluster.members
        if server.name in hosts
        and hosts[server.name].action == DEFER
        and hosts[server.name].version != str(_upgrade.last_run(server, cluster))
    ]
    for name, steps in hosts.items():
        if waiting and steps.role == "agent" and steps.action != NOTHING:
            if steps.action == DEFER:
                steps.install = False
            elif steps.action != REPAIR or steps.install:
                findings.refuse(
                    cluster.hosts[name], f"it would start {steps.version} before {some(waiting)}. Allow their restart."
                )


def _check_api_address(hosts: dict[str, Steps], cluster: Cluster, findings: Findings) -> None:
    """Agents are pointed at the address only once every server's certificate names it."""
    address = cluster.leading.api_address
    variable = "rke2_api_address" if cluster.leading["rke2_api_address"] else "rke2_api_vip"
    lacking = [
        server.name
        for server in cluster.members
        if address not in (None, *server.node_ip, *_config.flags("tls-san", server.live_config.get("tls-san")))
        and (server.name not in hosts or hosts[server.name].action == DEFER)
    ]
    if lacking and any(steps.role == "agent" for steps in hosts.values()):
        findings.refuse(
            None,
            f'{variable} is "{address}", which {some(lacking)} must be restarted for. Run on the servers first.',
        )
