"""The configuration that a node is to have, and the files that hold it."""

from __future__ import annotations

from urllib.parse import urlsplit

from ..module_utils import _config_store, _paths, _token
from . import _config, _keys, _labels, _yaml
from ._config_layers import Config
from ._settings import Settings
from ._state import Cluster, Host

SUPERVISOR_PORT = 9345


def url(address: str, port: int) -> str:
    return f"https://[{address}]:{port}" if ":" in address else f"https://{address}:{port}"


def public(host: Host, cluster: Cluster, entry: Host | None, shared: Config | None) -> Config:
    """The content of config.yaml. `entry` is the server to join through; `shared` overrides a joining server's keys."""
    config = {key: value for key, value in host.wanted.config.items() if key not in _keys.SECRET}
    if shared is not None:
        config = {key: value for key, value in config.items() if key not in _keys.SHARED}
        config.update({key: shared[key] for key in _keys.SHARED - _keys.SECRET if key in shared})
    config.update({"node-name": host.node_name, "node-ip": ",".join(host.node_ip)})
    api_address = cluster.leading["rke2_api_address"]
    if host.role == "server" and api_address and api_address not in config.get("tls-san", []):
        config["tls-san"] = [*config.get("tls-san", []), api_address]
    # Taints are here as well as in the API, so that no pod lands on a new node before they do.
    if host.wanted["rke2_node_taints"]:
        config["node-taint"] = list(map(_labels.taint_text, host.wanted["rke2_node_taints"]))
    if server := _join_url(host, cluster, entry):
        config["server"] = server
    return config


def join_address(host: Host) -> str | None:
    return urlsplit(str(host.disk_config.get("server") or "")).hostname


def is_a_server(address: str, cluster: Cluster) -> bool:
    """Whether an address or name is that of a server, also of one that could not be observed."""
    names = {address, address.partition(".")[0]}
    known = {part for member in cluster.etcd_members for part in (member["address"], member["node"])}
    for server in cluster.members:
        known.update(
            (server.name.lower(), server.node_name, *(entry["address"] for entry in server.machine["addresses"]))
        )
    blind = not cluster.etcd_members and not all(server.reachable for server in cluster.servers)
    return blind or not names.isdisjoint(known)


def _join_url(host: Host, cluster: Cluster, entry: Host | None) -> str | None:
    api_address, current = cluster.leading["rke2_api_address"], join_address(host)
    if api_address and (host.role == "agent" or current == api_address):
        return url(api_address, SUPERVISOR_PORT)
    if current and is_a_server(current, cluster) and (host.member or current in (entry.node_ip if entry else [])):
        return str(host.disk_config["server"])
    if host.member and host.role == "server":
        entry = next((server for server in cluster.members if server is not host), None) if current else None
    return url(entry.node_ip[0], SUPERVISOR_PORT) if entry and entry is not host and entry.node_ip else None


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


def files(settings: Settings, config: Config, tokens: Config | None, on_disk: dict[str, str]) -> dict[str, str | None]:
    """Each file's content, or None for one of ours to remove. Without `tokens`, their file is left alone."""
    secrets = {
        key: value for key, value in settings.config.items() if key in _keys.SECRET and key not in _config.TOKENS
    }
    wanted: dict[str, str | None] = {path: None for path, text in on_disk.items() if _config_store.is_ours(path, text)}
    wanted.pop(_paths.CREDENTIALS, None)
    wanted.update(settings["rke2_registries"])
    for path, content in ((_paths.CONFIG, config), (_paths.SECRETS, secrets), (_paths.CREDENTIALS, tokens)):
        if content:
            wanted[path] = _paths.HEADER + _yaml.dump(content)
    return wanted


def overlay(on_disk: dict[str, str], wanted: dict[str, str | None]) -> dict[str, str]:
    return {path: text for path, text in {**on_disk, **wanted}.items() if text is not None}
