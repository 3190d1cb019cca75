"""What the day-2 operations share. Each is a pure function of the observed cluster, as the plan is."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Callable, TypedDict

from ...module_utils._base import _download, _paths
from ...module_utils._base._data import Vars
from ...module_utils._rke2 import _backups
from .._addons import ADDONS
from .._base._errors import some
from .._base._plans import api_line
from .._rke2.plan import _identity, _kubeconfig, _membership, _phases, _plan_text
from .._rke2.plan._other_runs import Claim, Lock
from .._rke2.plan._planning import Request
from .._rke2.plan._state import Cluster, Findings, Host, playbook
from .._rke2.plan.host import _node_config, _node_networks
from .._rke2.settings import _config, _environment

KEPT = f"Its snapshots and their token stay in {_backups.FOLDER}; rke2_keep_snapshots=false deletes them."


@dataclass
class Controller:
    """What an operation may ask of the machine that runs it."""

    read: Callable[[str], str | None] = lambda _path: None
    is_dead: Callable[[str], bool] = lambda _holder: False
    identity: str = ""  # of this run, for the Lease


class Place(TypedDict):
    """A server to work on."""

    host: str
    node: str
    data_dir: str


class HeldLease(TypedDict):
    identity: str
    replaces: str
    seconds: int
    servers: list[Place]  # those whose API answers, in the order to ask them; none when there is no API
    lock: Lock | None


class Forget(TypedDict):
    """The clusters to take out of the controller's kubeconfig."""

    path: str
    cas: list[str]


@dataclass
class Operation:
    lines: list[str] = field(default_factory=list)  # what is going to happen
    closing: list[str] = field(default_factory=list)  # what to know once it has
    has_work: bool = True
    steps: Mapping[str, object] = field(default_factory=dict)  # each operation has a type for its own
    secrets: Vars = field(default_factory=dict)  # the only part that holds any
    lease: HeldLease | None = None  # None when none is needed
    stats: Vars = field(default_factory=dict)


def variant(cluster: Cluster, names: Iterable[str] | None = None) -> Cluster:
    """A copy, or one of some hosts, whose observations can be edited to ask what would be."""
    hosts = (cluster.hosts[name] for name in (cluster.hosts if names is None else names))
    copies = [Host(h.name, h.role, h.settings, copy.deepcopy(h.observed), h.error, h.selected) for h in hosts]
    for host in copies:
        host.node_name, host.node_ip = cluster.hosts[host.name].node_name, cluster.hosts[host.name].node_ip
    return Cluster(cluster.inventory, {host.name: host for host in copies})


def identify(cluster: Cluster) -> None:
    """Name the nodes. What site.yml would refuse of them is often just what the operation is there to mend."""
    for host in cluster.hosts.values():
        host.selected = host.settings is not None
    _identity.assign(cluster, Findings())


def require_every_server(cluster: Cluster, otherwise: str, findings: Findings) -> None:
    for server in cluster.servers:
        if server.in_maintenance:
            findings.refuse(server, f"it is in maintenance, and {otherwise}")
        elif not server.changeable:
            cause = "it is outside --limit" if server.reachable else "it could not be observed"
            findings.refuse(server, f"{cause}, and {otherwise}")


def address(host: Host) -> Place:
    return {"host": host.name, "node": host.node_name, "data_dir": host.rke2["data_dir"]}


def snapshot_dirs(hosts: Iterable[Host]) -> dict[str, str]:
    return {host.name: host.rke2["snapshot_dir"] for host in hosts if host.reachable}


def is_running(host: Host) -> bool:
    """In either role, since the host may have been moved to the other group."""
    return host.reachable and any(service["state"] == "active" for service in host.rke2["services"].values())


def confirm(cluster: Cluster, expected: str, consequence: str, findings: Findings) -> None:
    given = cluster.leading["rke2_confirm"]
    if given != expected:
        stated = f'rke2_confirm is "{given}"' if given else "rke2_confirm is not set"
        findings.refuse(None, f"{stated}. {consequence} To go ahead, pass -e rke2_confirm={expected}.")


def check_settled(cluster: Cluster, findings: Findings) -> None:
    """The servers are one cluster, and no restore is under way."""
    _membership.check_one_cluster(variant(cluster, (server.name for server in cluster.servers)), findings)
    for server in cluster.servers:
        if server.reachable and server.rke2["restoring"]:
            findings.refuse(server, f"a restore has begun here and did not finish. Run {playbook('restore')} again.")


def check_has_snapshots(cluster: Cluster, findings: Findings) -> None:
    if any(server.shape.external for server in cluster.servers):
        findings.refuse(
            None,
            'The cluster has a "datastore-endpoint", and RKE2 keeps no snapshots of that. Use the datastore\'s tools.',
        )


def api_server(cluster: Cluster, findings: Findings) -> Host | None:
    if cluster.api_server is None:
        names = some(server.name for server in cluster.servers)
        findings.refuse(
            None,
            f"The API answers on none of {names}. Run site.yml, which starts stopped servers. If most are gone for "
            f"good, use {playbook('restore')}.",
        )
    return cluster.api_server


def lease(cluster: Cluster, controller: Controller, findings: Findings) -> HeldLease:
    claim = Claim(cluster, controller.identity, controller.is_dead)
    claim.check(findings)
    seconds = 4 * cluster.leading["rke2_timeout"]
    serving = sorted((s for s in cluster.members if s.serves_api), key=lambda s: s is not cluster.api_server)
    return HeldLease(
        identity=controller.identity,
        replaces=claim.replaces(claim.lease),
        seconds=seconds,
        servers=list(map(address, serving)),
        lock=claim.lock(seconds),
    )


def admin_kubeconfig(cluster: Cluster, controller: Controller) -> str | None:
    path = cluster.leading.kubeconfig
    return controller.read(path) if path else None


def preview(
    changed: Cluster, controller: Controller, findings: Findings, parts: tuple[str, ...] | None = None
) -> list[str]:
    """What the closing converge will do with the cluster as the operation leaves it. Its refusals come now."""
    request = Request(
        parts,
        kubeconfig=admin_kubeconfig(changed, controller),
        identity=controller.identity,
        is_dead=controller.is_dead,
    )
    plan, __ = _phases.make(changed, request, ADDONS)
    findings.refusals += [("", reason) for reason in plan.refusals]
    if plan.refusals or (parts and not plan.has_work):
        return []
    return ["Then, as site.yml would:", *(f"  {line}" for line in _plan_text.lines(plan, ADDONS))]


def _s3_keys(cluster: Cluster) -> dict[str, str]:
    keys = {
        key: _config.flags(key, value) for key, value in cluster.server_config.items() if key.startswith("etcd-s3-")
    }
    return {key.removeprefix("etcd-s3-"): values[-1] for key, values in keys.items() if values}


def has_bucket(cluster: Cluster) -> bool:
    """Whether the etcd-s3-* keys are enough to read the bucket without RKE2."""
    return _s3_keys(cluster).keys() >= {"bucket", "access-key", "secret-key"}


def bucket(cluster: Cluster, reader: Host) -> dict[str, str]:
    """The etcd-s3-* keys without that prefix, and the proxy variables that RKE2 has on that server."""
    text = reader.files.get(_paths.ENVIRONMENT)
    if reader.settings:
        direct = _node_config.no_proxy(reader, cluster, _node_networks.of_nodes(cluster))
        text = _environment.file(reader.settings["rke2_environment"], direct)
    proxies = {name: value for name, value in _environment.read(text).items() if name in _download.PROXY_VARIABLES}
    return {**_s3_keys(cluster), **proxies}


def package_notes(hosts: Iterable[Host], findings: Findings) -> None:
    """For hosts that are about to be wiped."""
    for host in hosts:
        if host.machine["package_manager"] == "dnf" and host.machine["selinux_policy"]:
            findings.note(
                host,
                "RKE2's uninstall script also removes every rke2-* package. Without a way to RKE2's repository, "
                "install rke2-selinux again before the host joins a cluster.",
            )


def chosen_server(cluster: Cluster, variable: str, findings: Findings) -> Host | None:
    """The server that a variable names, by its inventory name or its node's."""
    name = cluster.leading[variable]
    found = next((server for server in cluster.servers if name and name in (server.name, server.node_name)), None)
    if name and found is None:
        findings.refuse(None, f'{variable} is "{name}". Use one of: {some(s.name for s in cluster.servers)}.')
    return found


def api_line_of(cluster: Cluster) -> str:
    server = cluster.api_server
    return _kubeconfig.api_line_of(server) if server else api_line("none answers")
