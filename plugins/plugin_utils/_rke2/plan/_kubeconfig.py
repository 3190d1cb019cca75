"""The admin kubeconfig on the controller."""

from __future__ import annotations

import base64
import copy
import ipaddress
from urllib.parse import urlsplit

from ..._base import _checks, _yaml
from ..._base._plans import api_line
from ..._base.kube._kubeconfig_file import check_owner, entries, load
from ..settings import _config
from ._state import Cluster, Host
from .host import _node_config

API_PORT = 6443


def _reached_at(server: Host) -> str:
    """The address by which the controller reaches a server, unless that only works for SSH."""
    address = (server.settings.ansible_host if server.settings else None) or server.name
    usable = not ipaddress.ip_address(address).is_loopback if _checks.is_address(address) else "." in address
    return address if usable else server.node_ip[0]


def endpoint(cluster: Cluster, servers: list[Host], existing: str | None) -> dict[str, str]:
    """The `cluster` fields that lead to the API. One that is in the file and still right is kept."""
    api_address = cluster.leading.api_address
    return {"server": _node_config.url(api_address, API_PORT)} if api_address else direct(cluster, servers, existing)


def address_in(existing: str | None, name: str) -> dict[str, str]:
    present = entries(load(existing), "cluster").get(name, {})
    return {key: present[key] for key in ("server", "tls-server-name") if key in present}


def direct(cluster: Cluster, servers: list[Host], existing: str | None) -> dict[str, str]:
    """Those that lead to one of the servers itself."""
    options = []
    for server in servers:
        address = _reached_at(server)
        named = _config.flags(
            "tls-san", (server.settings.config if server.settings else server.disk_config).get("tls-san")
        )
        options.append({"server": _node_config.url(address, API_PORT)})
        if address not in (*server.node_ip, *named):
            options[-1]["tls-server-name"] = "kubernetes"  # a name that every API server's certificate has
    kept = address_in(existing, cluster.leading["rke2_cluster_name"])
    unknown = any(server.settings is None or not server.reachable for server in cluster.servers)
    still_right = kept in options or (unknown and urlsplit(kept.get("server", "")).hostname)
    return kept if still_right else options[0]


def render(existing: str | None, admin_configs: list[str], name: str, address: dict[str, str]) -> str:
    """The file with our three entries set. Each server has its own admin certificate, and any of them is kept."""
    config = load(existing) or {"apiVersion": "v1", "kind": "Config"}
    before = copy.deepcopy(config)
    admins = list(map(load, admin_configs))
    users = [admin["users"][0]["user"] for admin in admins]
    ca = admins[0]["clusters"][0]["cluster"]["certificate-authority-data"]
    check_owner(existing, name, base64.b64decode(ca).decode())
    present = {kind: entries(config, kind).get(name, {}) for kind in ("cluster", "user", "context")}
    present["cluster"].pop("tls-server-name", None)
    wanted = {
        "cluster": {**present["cluster"], "certificate-authority-data": ca, **address},
        "user": present["user"] if present["user"] in users else users[0],
        "context": {**present["context"], "cluster": name, "user": name},
    }
    for kind, content in wanted.items():
        config[f"{kind}s"] = [
            {"name": key, kind: value} for key, value in {**entries(config, kind), name: content}.items()
        ]
    config["current-context"] = config.get("current-context") or name
    return existing if existing and config == before else _yaml.dump(config)


def api_line_of(server: Host) -> str:
    """For a plan whose work in the API goes through this server."""
    return (
        api_line(_node_config.url(server.node_ip[0], API_PORT), server.name)
        if server.node_ip
        else api_line(server.name)
    )
