"""What is to be done on one host."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict

from .....module_utils._base import _paths
from .....module_utils._base._data import Config
from .....module_utils._host._network import Probe
from .....module_utils._rke2 import _encryption, _snapshots
from .....module_utils._slurm._drain import Limits
from ...settings import _config, _environment
from ...settings._version import Version
from .. import _upgrade
from .._state import Cluster, Findings, Host
from . import (
    _adoption,
    _artifacts,
    _drift,
    _firewall_steps,
    _host_setup,
    _node_config,
    _node_networks,
    _patch_steps,
    _preflight,
    _slurm_steps,
    _sources,
)

# What happens to the service:
FOUND = "found"  # it starts a new cluster
JOIN = "join"
REPAIR = "repair"  # it is down already, so starting it risks nothing
RESTART = "restart"
DEFER = "defer"  # a restart is due and not allowed
REFRESH = "refresh"  # files change and their meaning does not
NOTHING = "nothing"


class RoleTasks(TypedDict):
    """A task file of an add-on's role."""

    role: str
    tasks: str


class Via(TypedDict):
    """A server on which to use the API."""

    host: str
    data_dir: str


@dataclass
class Steps:
    """Holds no secret."""

    role: str
    node_name: str
    node_ip: list[str]
    data_dir: str
    version: str
    config: Config
    etcd: bool = False
    api: bool = False
    snapshot_dir: str = ""  # empty for RKE2's default
    action: str = NOTHING
    reasons: list[str] = field(default_factory=list)
    no_proxy: list[str] = field(default_factory=list)
    proxy: dict[str, str] = field(default_factory=dict)  # for tasks' own environment
    install: bool = False
    # Each of these is None when it has nothing to do.
    release: _sources.Tarball | None = None
    packages: _sources.Packages | None = None
    images: _artifacts.Images | None = None
    kernel: _host_setup.Kernel | None = None
    system: _host_setup.System | None = None
    firewall: _firewall_steps.Firewall | None = None
    slurm: Limits | None = None
    patch: _patch_steps.Patch | None = None
    preparation: list[str] = field(default_factory=list)  # the task files for those
    # From the add-ons:
    addon_changes: list[str] = field(default_factory=list)  # for people
    before_start: list[RoleTasks] = field(default_factory=list)
    while_drained: list[RoleTasks] = field(default_factory=list)
    credentials: list[str] = field(default_factory=list)  # tokens to write
    probes: list[Probe] = field(default_factory=list)
    upgrade: bool = False
    enable: bool = False
    drain: bool = False
    may_roll_back: bool = False
    api_servers: list[Via] = field(default_factory=list)  # the next is asked when one is lost


@dataclass
class Context:
    cluster: Cluster
    founder: Host | None
    token_holder: Host
    shared: Config | None
    patches: dict[str, _patch_steps.Patch] = field(default_factory=dict)
    folders: dict[str, _artifacts.Folder] = field(default_factory=dict)

    def entry(self, host: Host) -> Host:
        """The server to join through. Servers need one with the data; agents one with the API, if there is a choice."""
        servers = [self.founder] if self.founder else self.cluster.members
        return min(
            servers,
            key=lambda server: (
                host.role == "server" and not server.holds_data,
                not (server.up and server.healthy),
                server is not self.cluster.api_server,
                not server.changeable,
            ),
        )

    def folder(self, host: Host) -> _artifacts.Folder | None:
        path = host.wanted["rke2_artifacts_dir"]
        return self.folders.setdefault(path, _artifacts.Folder(path)) if path else None

    @cached_property
    def networks(self) -> list[_node_networks.Network]:
        return _node_networks.of_nodes(self.cluster)


def decide(host: Host, version: Version, context: Context, findings: Findings) -> Steps:
    cluster = context.cluster
    copies = context.shared if host.role == "server" and not host.member else None
    config = _node_config.public(host, cluster, context.entry(host), copies)
    config.update(_slurm_steps.config_keys(host, cluster, version, findings))
    steps = Steps(host.role, host.node_name, host.node_ip, host.data_dir, str(version), config)
    steps.no_proxy = _node_config.no_proxy(host, cluster, context.networks)
    _decide_preparation(host, version, steps, context, findings)

    tokens = _tokens_to_write(host, context.token_holder, steps)
    wanted = _node_config.files(host.wanted, config, steps.no_proxy, tokens, host.files)
    files = _node_config.overlay(host.files, wanted)
    steps.etcd, steps.api = host.shape.etcd, host.shape.api
    if host.role == "server" and (folder := _config.text(_config.effective(files), "etcd-snapshot-dir")):
        steps.snapshot_dir = _snapshots.folder(steps.data_dir, folder)
    _drift.check_drop_ins(host, config, files, findings)
    _drift.check_network(host, host is context.founder, findings)
    _adoption.check(host, cluster, files, findings)
    if not host.member:
        _preflight.check_newcomer(host, findings)
        steps.action = FOUND if host is context.founder else JOIN
        if steps.action == JOIN and host.role == "server" and "server" not in config and not findings.refusals:
            findings.refuse(host, "no server that runs etcd could be seen for it to join through. Bring one up.")
        return steps

    _drift.check_fixed(host, files, findings)
    steps.upgrade = _upgrade.last_run(host, cluster) != version
    steps.enable = not host.service["enabled"]
    steps.action, steps.reasons = _member_action(host, version, files, cluster)
    stale = files != host.files or bool(set(host.rke2["exposed"]) & wanted.keys())
    if steps.action == NOTHING and (
        stale or steps.install or steps.enable or (steps.images and steps.images["remove"])
    ):
        steps.action = REFRESH
    ready = cluster.api is None or cluster.is_ready(host.node_name)
    steps.drain = steps.action == RESTART and host.up and host.wanted["rke2_drain"] and ready and _has_room(cluster)
    steps.slurm = _slurm_steps.drain(cluster, host.node_name) if steps.action == RESTART else None
    if steps.drain and (interrupted := _slurm_steps.interruptions(cluster, host.node_name)):
        findings.announce(host, interrupted)
    steps.may_roll_back = steps.action == RESTART and host.up
    return steps


def _decide_preparation(host: Host, version: Version, steps: Steps, context: Context, findings: Findings) -> None:
    cluster, folder = context.cluster, context.folder(host)
    steps.proxy = _environment.without_secrets(host.wanted["rke2_environment"])
    steps.install = host.installed != version or not host.service["loaded"]
    _sources.check_method(host, findings)
    _preflight.check_files(host, findings)
    _preflight.check_netfilter(host, cluster, findings)
    if steps.install:
        _preflight.check_install(host, findings)
    if steps.install and host.architecture and host.install_method == "tarball":
        steps.release = _sources.tarball(host, version, folder, findings)
    if folder and host.architecture:
        names = _artifacts.archive_names(cluster.server_config, version, host.architecture, cluster.charts)
        steps.images = folder.images(host, version, names, findings)
    steps.packages = _sources.packages(host, version, steps.install, findings)
    steps.kernel, steps.system = _host_setup.kernel_steps(host), _host_setup.system_steps(host, steps.data_dir)
    steps.firewall = _firewall_steps.decide(host, cluster, context.networks, findings)
    steps.patch = context.patches.get(host.name)
    due = {
        "packages": steps.packages,
        "release": steps.release,
        "images": steps.images and steps.images["copy"],
        "kernel": steps.kernel,
        "system": steps.system,
        "firewall": steps.firewall,
        "patch": steps.patch and (steps.patch["download"] or steps.patch["ask_reboot"]),
    }
    steps.preparation = [name for name, step in due.items() if step]


def _tokens_to_write(host: Host, holder: Host, steps: Steps) -> Config | None:
    """Sets `steps.credentials`, and returns the tokens as far as they are known before the run."""
    keys = _node_config.credential_keys(host, holder)
    tokens = _node_config.credentials(host.role, keys, holder.rke2["token"] or "", holder.rke2["agent_token"] or "")
    stored = _config.effective({_paths.CONFIG: host.files.get(_paths.CREDENTIALS, "")})
    if host.member and stored.keys() >= set(keys) and not (tokens and _config.differing(stored, tokens, tokens)):
        return None
    steps.credentials = keys
    return tokens


def _member_action(host: Host, version: Version, files: dict[str, str], cluster: Cluster) -> tuple[str, list[str]]:
    ran = _upgrade.last_run(host, cluster)
    upgrade = [f"upgrade from {ran}"] if ran != version else []
    if not host.up:
        # Stopping rke2-server leaves etcd running, and starting it may replace etcd: that is a restart like any other.
        return RESTART if host.healthy else REPAIR, [f"rke2-{host.role} is {host.service['state']}", *upgrade]
    if host.shape.etcd and host.etcd_members is None and not host.etcd_healthy:
        return REPAIR, ["its etcd member is not running", *upgrade]
    if host.role == "server" and not host.shape.etcd and cluster.api is None and _data_is_there(cluster):
        return REPAIR, ["its API server does not answer", *upgrade]
    reasons = upgrade + _drift.restart_reasons(host, files) + host.restart_reasons
    if host.role == "server" and _encryption.is_behind(host.rke2["encryption_keys"], cluster.newest_keys):
        reasons.append("another server has newer encryption keys")
    if host.role == "server" and not host.healthy and cluster.api:
        reasons.append("its etcd member is not healthy" if host.shape.etcd else "its API server does not answer")
    if cluster.api and host.node_name not in cluster.nodes and host.role == "agent":
        reasons.append("its Node is missing from the cluster")
    if not reasons:
        return NOTHING, []
    return RESTART if host.wanted["rke2_allow_restart"] else DEFER, reasons


def _data_is_there(cluster: Cluster) -> bool:
    """Whether a missing API is the API servers' own fault. Of an external datastore, nothing is known."""
    return any(server.etcd_healthy or server.shape.external for server in cluster.members)


def _has_room(cluster: Cluster) -> bool:
    """Draining the only node would just stop everything, while a restart keeps pods running."""
    return len(cluster.nodes) > 1 or (cluster.api is None and len(cluster.hosts) > 1)


def probes(host: Host, cluster: Cluster, steps: dict[str, Steps]) -> list[Probe]:
    """The ports that a newcomer must reach, apart from those behind a firewall that this run is yet to open."""
    found: list[Probe] = []
    for server in cluster.servers:
        if server is not host and server.node_ip and not (server.name in steps and steps[server.name].firewall):
            ports = [9345, *([6443] if server.shape.api else [])]
            ports += [2379, 2380] if host.role == "server" and server.shape.etcd else []
            listening = server.up and server.healthy
            found += [{"address": server.node_ip[0], "port": port, "listening": listening} for port in ports]
    # A name that leads to our own floating address has nothing behind it before the first server is up.
    if host.role == "agent" and cluster.leading["rke2_api_address"] and not cluster.leading["rke2_api_vip"]:
        found.append({"address": cluster.leading["rke2_api_address"], "port": cluster.join_port, "listening": False})
    return found
