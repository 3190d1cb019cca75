"""The configuration that a node is to have, and the files that hold it."""

from __future__ import annotations

from urllib.parse import urlsplit

from .....module_utils._base import _paths
from .....module_utils._base._data import Config
from .....module_utils._rke2 import _config_store, _token
from ...._base import _yaml
from ...._base.kube import _labels
from ...settings import _config, _environment, _inventory, _keys, _policies, _user_files
from ...settings._settings import Settings
from .._state import SUPERVISOR_PORT, Cluster, Host
from . import _node_networks


def url(address: str, port: int) -> str:
    return f"https://[{address}]:{port}" if ":" in address else f"https://{address}:{port}"


def public(host: Host, cluster: Cluster, entry: Host, shared: Config | None) -> Config:
    """The content of config.yaml. `entry` is the server to join through; `shared` overrides a joining server's keys."""
    config = {key: value for key, value in host.wanted.config.items() if not _keys.is_secret(key, value)}
    if shared is not None:
        config = {key: value for key, value in config.items() if key not in _keys.SHARED}
        config.update({key: shared[key] for key in _keys.SHARED - _keys.SECRET if key in shared})
    config.update({"node-name": host.node_name, "node-ip": ",".join(host.node_ip)})
    if host.role == "server" and cluster.leading.api_addresses:
        config["tls-san"] = list(dict.fromkeys([*config.get("tls-san", []), *cluster.leading.api_addresses]))
    if host.shape.api:
        config.update(_policies.config_keys(host.wanted.values))
    if _needs_selinux_key(host):
        config.setdefault("selinux", True)
    # Taints are here as well as in the API, so that no pod lands on a new node before they do.
    if host.wanted["rke2_node_taints"]:
        config["node-taint"] = list(map(_labels.taint_text, host.wanted["rke2_node_taints"]))
    if server := _join_url(host, cluster, entry):
        config["server"] = server
    return config


def _needs_selinux_key(host: Host) -> bool:
    """The RPMs turn SELinux support on by themselves. A node that has joined keeps what it has."""
    if host.install_method != "tarball" or "selinux" in host.wanted.removed_keys:
        return False
    return bool(host.disk_config.get("selinux") if host.member else host.machine["selinux_enforcing"])


def no_proxy(host: Host, cluster: Cluster, networks: list[_node_networks.Network]) -> list[str]:
    """What its RKE2 must reach directly. RKE2 adds the pod and service ranges to NO_PROXY, and never the nodes."""
    environment, config = host.wanted["rke2_environment"], cluster.server_config
    if not _environment.has_proxy(environment):
        return []
    direct = ["localhost", "127.0.0.0/8", "::1", ".svc", *cluster.leading.api_addresses]
    direct += [
        f".{name}" for name in _config.flags("cluster-domain", config.get("cluster-domain")) or ["cluster.local"]
    ]
    direct += [span.text for __, span in _inventory.cluster_ranges(config)]
    if not cluster.all_seen:  # an earlier run may have known more
        before = _environment.exempt(_environment.read(host.files.get(_paths.ENVIRONMENT)))
        direct += [entry for entry in before if "/" in entry]
    covering = [entry for entry in direct + _environment.exempt(environment) if "/" in entry]
    return direct + _node_networks.not_covered(networks, covering)


def join_address(host: Host) -> str | None:
    return urlsplit(host.join_url).hostname


def is_a_server(address: str, cluster: Cluster) -> bool:
    """Whether an address or name is that of a server, also of one that could not be observed."""
    names = {address, address.partition(".")[0]}
    known = {part for member in cluster.etcd_members for part in (member["address"], member["node"])}
    for server in cluster.members:
        own = (entry["address"] for entry in server.machine["addresses"] if entry["prefix"] not in (32, 128))
        known.update((server.name.lower(), server.node_name, *server.node_ip, *own))  # not one that floats
    blind = not cluster.etcd_members and not all(server.reachable for server in cluster.servers)
    return blind or not names.isdisjoint(known)


def _join_url(host: Host, cluster: Cluster, entry: Host) -> str | None:
    api_address, current = cluster.leading.api_address, join_address(host)
    if host.role == "server" and not host.holds_data:
        # At every start it needs an etcd server's answer. With no `server` it would found a cluster on SQLite.
        holders = [server for server in cluster.members if server.holds_data and server.up] or [entry]
        chosen = next((server for server in holders if current in server.node_ip), holders[0])
        return (
            url(chosen.node_ip[0], SUPERVISOR_PORT)
            if chosen.holds_data and chosen.node_ip
            else host.disk_config.get("server")
        )
    if api_address and (host.role == "agent" or current == api_address):
        return host.join_url if current == api_address else url(api_address, cluster.join_port)
    if current and is_a_server(current, cluster) and (host.member or current in entry.node_ip):
        return str(host.disk_config["server"])
    through: Host | None = entry
    if host.member and host.role == "server":
        others = (server for server in cluster.members if server is not host and server.holds_data)
        through = next(others, None) if current else None
    return url(through.node_ip[0], SUPERVISOR_PORT) if through and through is not host and through.node_ip else None


def credential_keys(host: Host, holder: Host | None) -> list[str]:
    """Which tokens its config is to hold. A cluster's first server needs none that it did not have."""
    if host.role == "agent":
        return ["token"]
    if host.member:
        return [key for key in _config.TOKENS if {key, f"{key}-file"} & host.disk_config.keys()]
    if holder is None or not holder.member or {"agent-token", "agent-token-file"} & holder.disk_config.keys():
        return ["token", "agent-token"]
    return ["token"]


def credentials(role: str, keys: list[str], server_token: str, agent_token: str) -> Config:
    """An agent gets the agent token with its CA hash, and never the server token."""
    tokens = {
        "token": server_token if role == "server" else agent_token,
        "agent-token": _token.password_of(agent_token),
    }
    return {key: tokens[key].strip() for key in keys if tokens[key]}


def files(
    settings: Settings, config: Config, direct: list[str], tokens: Config | None, on_disk: dict[str, str]
) -> dict[str, str | None]:
    """Each file's content, or None for one of ours to remove. Without `tokens`, their file is left alone."""
    others = {key: value for key, value in settings.config.items() if key not in _config.TOKENS}
    secrets = {key: value for key, value in others.items() if _keys.is_secret(key, value)}
    wanted: dict[str, str | None] = dict.fromkeys(_config_store.ours(on_disk))
    wanted.pop(_paths.CREDENTIALS, None)
    wanted.update(settings["rke2_registries"])
    wanted.update(_user_files.files(settings["rke2_host_files"]))
    wanted.update({path: text for path, text in _policies.files(settings.values).items() if path in config.values()})
    if settings["rke2_environment"]:
        wanted[_paths.ENVIRONMENT] = _environment.file(settings["rke2_environment"], direct)
    for path, content in ((_paths.CONFIG, config), (_paths.SECRETS, secrets), (_paths.CREDENTIALS, tokens)):
        if content:
            wanted[path] = _paths.HEADER + _yaml.dump(content)
    return wanted


def overlay(on_disk: dict[str, str], wanted: dict[str, str | None]) -> dict[str, str]:
    return {path: text for path, text in {**on_disk, **wanted}.items() if text is not None}
