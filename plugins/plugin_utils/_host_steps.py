"""What is to be done on one host."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from ..module_utils import _paths
from . import _config, _drift, _node_config, _preflight, _upgrade
from ._config_layers import Config
from ._state import Cluster, Findings, Host
from ._version import Version

DOWNLOAD_DIR = "/var/cache/kubemesh"

# What happens to the service:
FOUND = "found"  # it starts a new cluster
JOIN = "join"
REPAIR = "repair"  # it is down already, so starting it risks nothing
RESTART = "restart"
DEFER = "defer"  # a restart is due and not allowed
REFRESH = "refresh"  # files change and their meaning does not
NOTHING = "nothing"


@dataclass
class Steps:
    """Holds no secret."""

    role: str
    node_name: str
    node_ip: list[str]
    data_dir: str
    version: str
    config: Config
    action: str = NOTHING
    reasons: list[str] = field(default_factory=list)
    release: dict[str, str] = field(default_factory=dict)  # to download; empty when the right one is installed
    install: bool = False
    kernel: dict[str, Any] = field(default_factory=dict)  # empty when the kernel is ready
    credentials: list[str] = field(default_factory=list)  # tokens to write
    probes: list[dict[str, Any]] = field(default_factory=list)
    enable: bool = False
    drain: bool = False
    may_roll_back: bool = False
    api_host: str = ""
    api_data_dir: str = ""


@dataclass
class Context:
    cluster: Cluster
    founder: Host | None
    entry: Host  # the server that newcomers join through
    token_holder: Host
    shared: Config | None


def decide(host: Host, version: Version, context: Context, findings: Findings) -> Steps:
    cluster = context.cluster
    copies = context.shared if host.role == "server" and not host.member else None
    config = _node_config.public(host, cluster, context.entry, copies)
    data_dir = host.rke2["data_dir"] if host.member else host.wanted.data_dir
    steps = Steps(host.role, host.node_name, host.node_ip, data_dir, str(version), config)
    kernel = _preflight.kernel_steps(host)
    steps.kernel = kernel if any(kernel.values()) else {}
    if host.installed != version or not host.service["loaded"]:
        _preflight.check_install(host, findings)
        steps.release, steps.install = _release(host, version), True

    tokens = _tokens_to_write(host, context.token_holder, steps)
    wanted = _node_config.files(host.wanted, config, tokens, host.files)
    files = _node_config.overlay(host.files, wanted)
    _drift.check_drop_ins(host, config, files, findings)
    _drift.check_adoption(host, cluster, files, findings)
    if not host.member:
        _preflight.check_newcomer(host, findings)
        steps.action = FOUND if host is context.founder else JOIN
        steps.probes = _probes(host, context) if steps.action == JOIN else []
        return steps

    _drift.check_fixed(host, files, findings)
    steps.enable = not host.service["enabled"]
    steps.action, steps.reasons = _member_action(host, version, files, cluster)
    stale = files != host.files or bool(set(host.rke2["exposed"]) & wanted.keys())
    if steps.action == NOTHING and (stale or steps.install or steps.enable):
        steps.action = REFRESH
    node = cluster.nodes.get(host.node_name, {"ready": cluster.api is None})
    steps.drain = (
        steps.action == RESTART and host.up and host.wanted["rke2_drain"] and node["ready"] and _has_room(cluster)
    )
    steps.may_roll_back = steps.action == RESTART and host.up
    return steps


def _release(host: Host, version: Version) -> dict[str, str]:
    architecture = _preflight.ARCHITECTURES.get(host.machine["machine"])
    folder = f"{host.wanted['rke2_download_url']}/{quote(str(version))}"
    return {
        "url": f"{folder}/rke2.linux-{architecture}.tar.gz",
        "checksum": f"sha256:{folder}/sha256sum-{architecture}.txt",
        "path": f"{DOWNLOAD_DIR}/rke2-{version}.linux-{architecture}.tar.gz",
    }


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
        return RESTART if host.etcd_healthy else REPAIR, [f"rke2-{host.role} is {host.service['state']}", *upgrade]
    if host.role == "server" and host.etcd_members is None and not host.etcd_healthy:
        return REPAIR, ["its etcd member is not running", *upgrade]
    reasons = upgrade + _drift.restart_reasons(host, files) + host.gpu_reasons
    if host.role == "server" and not host.etcd_healthy and cluster.api:
        reasons.append("its etcd member is not healthy")
    if cluster.api and host.node_name not in cluster.nodes and host.role == "agent":
        reasons.append("its Node is missing from the cluster")
    if not reasons:
        return NOTHING, []
    return RESTART if host.wanted["rke2_allow_restart"] else DEFER, reasons


def _has_room(cluster: Cluster) -> bool:
    """Draining the only node would just stop everything, while a restart keeps pods running."""
    return len(cluster.nodes) > 1 or (cluster.api is None and len(cluster.hosts) > 1)


def _probes(host: Host, context: Context) -> list[dict[str, Any]]:
    cluster = context.cluster
    ports = (9345, 6443, 2379, 2380) if host.role == "server" else (9345, 6443)
    probes = [
        {"address": server.node_ip[0], "port": port, "listening": server.up and server.serves_api}
        for server in cluster.servers
        if server is not host and server.node_ip
        for port in ports
    ]
    if host.role == "agent" and cluster.leading["rke2_api_address"]:
        probes.append({"address": cluster.leading["rke2_api_address"], "port": 9345, "listening": False})
    return probes
