"""describe.yml: the inventory variables with which a running cluster is adopted as it is."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._base import _paths, _secrets
from ...module_utils._base._data import Config, Vars
from .._base import _spec, _yaml
from .._base._errors import some
from .._rke2.plan import _membership
from .._rke2.plan._state import Cluster, Findings, Host
from .._rke2.plan.host import _adoption, _node_config
from .._rke2.settings import _charts, _config, _keys
from .._rke2.settings._config_layers import REFUSED, as_list, uses_cilium
from ._operation import Controller, Operation


def decide(cluster: Cluster, _controller: Controller, findings: Findings) -> Operation:
    _membership.check_one_cluster(cluster, findings)
    if not cluster.members:
        findings.refuse(None, "No server that could be observed holds a cluster, so there is none to describe.")
        return Operation()
    hosts = [host for host in cluster.servers + cluster.agents if host.member]
    if missed := sorted(cluster.hosts.keys() - {host.name for host in hosts}):
        findings.note(None, f"{some(missed)} could not be observed or have not joined, and are left out.")
    if not any(host.foreign for host in hosts):
        findings.note(None, "This collection manages the cluster already. Its inventory may hold more than this.")
    groups = {"server": cluster.inventory.servers_group, "agent": cluster.inventory.agents_group}
    children = {name: _group(role, [host for host in hosts if host.role == role]) for role, name in groups.items()}
    inventory = {"vars": _cluster_wide(cluster, hosts), "children": {name: g for name, g in children.items() if g}}
    text = _yaml.dump({"all": _guarded(inventory, "")})
    if left_out := sorted(set(re.findall(r"\{\{ (vault_\w+) \}\}", text))):
        findings.note(None, f"Secrets are left out. Define {some(left_out, 20)}, best with ansible-vault.")
    if "_file: /" in text:
        findings.note(None, "Copy the TLS files that rke2_registries names to the controller, and give those paths.")
    return Operation(
        lines=["Save the result as an inventory file beside yours, and run site.yml --check with both."],
        closing=text.splitlines(),
        has_work=False,
        stats={"inventory": text},
    )


def _cluster_wide(cluster: Cluster, hosts: list[Host]) -> Vars:
    versions = {host.running_version or host.installed for host in cluster.members}
    addresses = sorted({address for host in hosts if (address := _node_config.join_address(host))})
    config = _config_of(cluster.members[0])
    cilium = uses_cilium(config) and _charts.cilium_in_force({"rke2_chart_values": {}}, _chart_configs(cluster))
    found = {
        "rke2_version": str(min(filter(None, versions), default="")) if len(versions) == 1 else None,
        "rke2_api_address": next((each for each in addresses if not _node_config.is_a_server(each, cluster)), None),
        "rke2_chart_values": cilium and {_charts.CILIUM: cilium},
    }
    return {name: value for name, value in found.items() if value}


def _chart_configs(cluster: Cluster) -> list[Vars]:
    return cluster.api["chart_configs"] if cluster.api else []


def _group(role: str, hosts: list[Host]) -> Vars:
    configs = {host.name: _config_of(host) for host in hosts}
    first = next(iter(configs.values()), {})
    shared = {key: value for key, value in first.items() if all(c.get(key, ()) == value for c in configs.values())}
    own = {host.name: _own(host, {k: v for k, v in configs[host.name].items() if k not in shared}) for host in hosts}
    group = {"vars": shared and {f"rke2_{role}_config": shared}, "hosts": {name: v for name, v in own.items() if v}}
    return {key: value for key, value in group.items() if value}


def _own(host: Host, config: Config) -> Vars:
    def items(key: str) -> list[str]:
        return [part.strip() for text in _config.flags(key, host.disk_config.get(key)) for part in text.split(",")]

    # A registries.yaml is left alone while the inventory has none, but the embedded registry needs its mirrors listed.
    lists_mirrors = _config.flags("embedded-registry", host.disk_config.get("embedded-registry"))
    found = {
        "rke2_host_config": config,
        "rke2_node_labels": dict(label.partition("=")[::2] for label in items("node-label")),
        "rke2_node_taints": items("node-taint"),
        "rke2_registries": lists_mirrors and _yaml.map_as_go_reads(host.files.get(_paths.REGISTRIES)),
    }
    return {name: value for name, value in found.items() if value}


def _config_of(host: Host) -> Config:
    """What a drop-in appends is left to that drop-in, which stays."""
    drop_ins = [host.files[path] for path in _config.in_order(host.files) if path != _paths.CONFIG]
    appended = {key[:-1] for text in drop_ins for key in _yaml.map_as_go_reads(text) if key.endswith("+")}
    base = _yaml.map_as_go_reads(host.files.get(_paths.CONFIG))
    present = {key: base.get(key) if key in appended else value for key, value in host.disk_config.items()}
    found = {
        key: _typed(key, value)
        for key, value in present.items()
        if _config.flags(key, value) and _config.is_read(key, host.role) and key not in (*_adoption.CARRIED, *REFUSED)
    }
    return {"cni": ["canal"], "disable-kube-proxy": False, **found} if host.role == "server" else found


def _typed(key: str, value: Any) -> Any:
    if key in _keys.BOOLEANS:
        return _spec.boolean(value)
    if key in ("cni", "disable"):
        return _config.flags(key, value)
    return list(map(str, as_list(value))) if key in _keys.LISTS else value if key in _keys.INTEGERS else str(value)


def _guarded(value: Any, key: str, owner: str = "") -> Any:
    """With a variable in the place of each secret, and other text kept from Ansible's templating."""
    if isinstance(value, dict):
        return {name: _guarded(item, str(name), key if key != "auth" else owner) for name, item in value.items()}
    if isinstance(value, list) and not (key in _keys.ALL and _secrets.holds_any(value)):
        return [_guarded(item, key, owner) for item in value]
    if _keys.is_secret(key, value) or key == "auth":
        return "{{ vault_" + re.sub(r"[^0-9A-Za-z]", "_", key if key in _keys.ALL else f"{owner}_{key}") + " }}"
    return _yaml.Unsafe(value) if isinstance(value, str) and re.search(r"\{[{%#]", value) else value
