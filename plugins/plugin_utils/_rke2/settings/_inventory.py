"""Checks across hosts that need no contact with any."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._rke2 import _shape
from ..._base import _addresses
from ..._base._checks import is_address
from ..._base._errors import InvalidValue, closest, some
from . import _keys, _policies, _settings, _shapes
from ._config import DEFAULT_RANGES
from ._config_layers import uses_cilium
from ._settings import Settings
from ._slurm_outline import Outline

Problem = tuple[str, str]  # a host, or "" for the whole inventory, and the message

# One value for the whole cluster, taken from the servers.
CLUSTER_WIDE = (
    "rke2_version", "rke2_channel", "rke2_token", "rke2_cluster_name", "rke2_api_address", "rke2_chart_values",
    "rke2_manifests", "rke2_kubeconfig_path", "rke2_audit_policy", "rke2_admission_config", *_settings.OF_FLUX,
)  # fmt: skip
_UNQUOTABLE = {
    "rke2_token",
    *_keys.SECRET,
    "rke2_chart_values",
    "rke2_manifests",
    "rke2_charts",
    "flux_git_url",
    *_policies.KEYS,
}


@dataclass
class Inventory:
    groups: Mapping[str, list[str]]
    servers_group: str
    agents_group: str
    settings: dict[str, Settings]  # for the hosts of this run; those outside --limit have none
    slurm: Outline = field(default_factory=Outline)

    @property
    def servers(self) -> list[str]:
        return list(self.groups.get(self.servers_group, []))

    @property
    def agents(self) -> list[str]:
        return list(self.groups.get(self.agents_group, []))

    @property
    def gpu_hosts(self) -> list[str]:
        return list(self.groups.get(self.leading["nvidia_gpu_group"], []))

    @property
    def leading_host(self) -> str:
        """The host whose settings speak for the cluster: a server, if this run has one."""
        return min(self.settings, key=lambda host: (self.settings[host].role != "server", host))

    @property
    def leading(self) -> Settings:
        return self.settings[self.leading_host]

    @property
    def addresses(self) -> list[tuple[str, str]]:
        """Each host with each of the addresses that its variables give it."""
        named = ((host, {own.ansible_host or host, *own["rke2_node_ip"]}) for host, own in self.settings.items())
        return [(host, address) for host, names in named for address in sorted(filter(is_address, names))]

    @property
    def ranges(self) -> list[tuple[str, _addresses.Span]]:
        """Those of pods and services, by key; none when this run has no server, or one cannot be read."""
        readable = self.leading.role == "server" and not any(_range_form_problems(self.leading))
        return cluster_ranges(self.leading.config) if readable else []


def problems(inventory: Inventory, cluster_wide: Iterable[str]) -> list[Problem]:
    """`cluster_wide` are the add-ons' variables that have one value for the whole cluster."""
    found = list(_groups(inventory))
    found += [(host, problem) for host, settings in inventory.settings.items() for problem in settings.problems]
    if inventory.settings:
        found += _agreement(inventory, [*CLUSTER_WIDE, *cluster_wide])
        found += [*_identities(inventory), *_ranges(inventory), *_parts(inventory), *_local_api_port(inventory)]
    return found


def notes(inventory: Inventory) -> list[str]:
    found = []
    known = [inventory.settings[name].config for name in inventory.servers if name in inventory.settings]
    count = sum(_shape.of(config.get).etcd for config in known)
    if count and count % 2 == 0 and len(known) == len(inventory.servers):
        what = "servers" if count == len(known) else "etcd servers"
        found.append(f"{count} {what} survive no more failures than {count - 1}. An odd number is better.")
    return found + [f"{problem} A new cluster is refused with this." for problem, __ in only_when_new(inventory)]


def only_when_new(inventory: Inventory) -> Iterator[tuple[str, str]]:
    """Problems and their fixes, of settings that RKE2 takes and that a running cluster can no longer change."""
    ranges = inventory.ranges
    for index, (key, one) in enumerate(ranges):
        for other_key, other in ranges[index + 1 :]:
            if one.overlaps(other):
                yield f"{key} {one.text} overlaps {other_key} {other.text}.", "Choose ranges that are apart."
    services = [ipaddress.ip_network(span.text) for key, span in ranges if key == "service-cidr"]
    for dns in filter(is_address, inventory.leading.config.get("cluster-dns", []) if ranges else []):
        if not any(ipaddress.ip_address(dns) in network for network in services):
            yield f'cluster-dns "{dns}" is not an address in service-cidr {services[0]}.', "Use one that is."
    folders = {host: own.data_dir for host, own in inventory.settings.items() if re.search("[\\s'\"#]", own.data_dir)}
    for folder in sorted(set(folders.values())):
        hosts = some([host for host in sorted(folders) if folders[host] == folder])
        yield f'data-dir "{folder}" on {hosts} has a space, a quote or "#".', "Use a path without them."


def _groups(inventory: Inventory) -> Iterator[Problem]:
    ours = (inventory.servers_group, inventory.agents_group)
    others = [name for name, hosts in inventory.groups.items() if hosts and name not in ours]
    members = {*inventory.servers, *inventory.agents}
    if not inventory.servers:
        near = closest(ours[0], others, cutoff=0.6)
        hint = f'Did you mean to call "{near}" that? ' if near else ""
        if not inventory.groups.get("all"):
            hint = "The inventory has no hosts at all, or could not be read: pass it with -i. "
        yield "", f"The group {ours[0]} has no hosts. {hint}Put at least one host in it, or set rke2_servers_group."
    for name in others:
        left_out = [host for host in inventory.groups[name] if host not in members]
        match = closest(name.lower().replace("-", "_"), ours, cutoff=0.88)
        if left_out and match and inventory.servers:
            yield "", f'The group "{name}" is not used, so {some(left_out)} would be left out. Did you mean "{match}"?'
    for host in sorted(host for host in members if "=" in host):
        variable = host.partition("=")[0]
        yield "", f"The line that sets {variable} was read as a host. Put it after a host's name, or under [all:vars]."
    for host in (host for host in inventory.slurm.hosts if host not in members):
        yield host, f"is in {inventory.slurm.group}, and in neither {ours[0]} nor {ours[1]}. Add it to one of them."
    for host in sorted(set(inventory.servers) & set(inventory.agents)):
        yield host, f"is in both {ours[0]} and {ours[1]}. A server runs workloads too, so list it only in {ours[0]}."


def _disagreement(what: str, name: str, values: dict[str, Any]) -> Iterator[Problem]:
    variants: list[tuple[Any, list[str]]] = []
    for host, value in sorted(values.items()):
        hosts = next((hosts for known, hosts in variants if known == value), None)
        if hosts is None:
            variants.append((value, hosts := []))
        hosts.append(host)
    if len(variants) > 1:
        shown = "; ".join(f"{_shown(name, value)} on {some(hosts, 3)}" for value, hosts in variants)
        yield "", f"{what} must be the same for the whole cluster, and is {shown}. Set it once, in group_vars/all."


def _shown(name: str, value: Any) -> str:
    return "unset" if value in (None, [], {}) else "one value" if name in _UNQUOTABLE else f'"{value}"'


def _agreement(inventory: Inventory, cluster_wide: list[str]) -> Iterator[Problem]:
    sound = {host: settings for host, settings in inventory.settings.items() if not settings.problems}
    servers = {host: settings for host, settings in sound.items() if settings.role == "server"}
    for name in cluster_wide:
        having = {host: settings[name] for host, settings in sound.items() if host in servers or name in settings.given}
        yield from _disagreement(name, name, having)
    for key in sorted(_keys.SHARED):
        yield from _disagreement(f'The RKE2 key "{key}"', key, {host: s.config.get(key) for host, s in servers.items()})


def _parts(inventory: Inventory) -> Iterator[Problem]:
    if inventory.servers and inventory.settings.keys() >= set(inventory.servers):
        servers = {name: inventory.settings[name].config for name in inventory.servers}
        yield from (("", problem) for problem in _shapes.cluster_problems(servers))


def _local_api_port(inventory: Inventory) -> Iterator[Problem]:
    """A node without an API server offers the API on the port below lb-server-port."""
    leading = inventory.leading
    own = leading["rke2_chart_values"].get("rke2-cilium", {})
    if leading.role != "server" or not (uses_cilium(leading.config) and leading.config.get("disable-kube-proxy")):
        return
    for host, settings in inventory.settings.items():
        port = settings.config.get("lb-server-port")
        proxied = settings.role == "agent" or settings.config.get("disable-apiserver")
        local = own.get("k8sServiceHost", "localhost") in ("localhost", "127.0.0.1", "::1")
        if port and proxied and local and str(port - 1) != str(own.get("k8sServicePort", 6443)):
            yield (
                host,
                (
                    f'"lb-server-port" is {port}, which moves the API on this host to port {port - 1}, while Cilium '
                    "looks for it on the same port of every node. Remove the key."
                ),
            )


def duplicates(claims: Iterable[tuple[str, str]], what: str, fix: str) -> Iterator[Problem]:
    """`claims` are (host, value) pairs."""
    holders: dict[str, list[str]] = {}
    for host, value in claims:
        holders.setdefault(value, []).append(host)
    for value, hosts in holders.items():
        if len(hosts) > 1:
            yield "", f'{some(sorted(hosts))} have the same {what}, "{value}". {fix}'


def _identities(inventory: Inventory) -> Iterator[Problem]:
    hosts = inventory.settings.items()
    names = ((host, settings["rke2_node_name"]) for host, settings in hosts if settings["rke2_node_name"])
    yield from duplicates(names, "rke2_node_name", "Give each its own.")
    addresses = ((host, address) for host, settings in hosts for address in settings["rke2_node_ip"])
    yield from duplicates(addresses, "rke2_node_ip", "Give each its own.")


def cluster_ranges(config: Mapping[str, Any]) -> list[tuple[str, _addresses.Span]]:
    return [
        (key, _addresses.span(cidr)) for key, default in DEFAULT_RANGES.items() for cidr in config.get(key) or default
    ]


def _ranges(inventory: Inventory) -> Iterator[Problem]:
    if inventory.leading.role == "server":
        found = list(_range_form_problems(inventory.leading)) or _cluster_range_problems(inventory.leading)
        yield from ((inventory.leading_host, problem) for problem in found)


def _range_form_problems(server: Settings) -> Iterator[str]:
    for key in DEFAULT_RANGES:
        for cidr in server.config.get(key, []):
            try:
                if "/" not in _addresses.span(cidr).text:
                    raise InvalidValue(f'has "{cidr}", which has no prefix length. Write a CIDR, such as 10.42.0.0/16.')
            except InvalidValue as error:
                yield f'The RKE2 key "{key}" {error}'
                return


def _cluster_range_problems(server: Settings) -> Iterator[str]:
    ranges = cluster_ranges(server.config)
    families = {key: [span.family for name, span in ranges if name == key] for key in DEFAULT_RANGES}
    if families["cluster-cidr"] != families["service-cidr"]:
        yield "cluster-cidr and service-cidr differ in their address families. Give both the same, in the same order."
    for dns in server.config.get("cluster-dns", []):
        if not is_address(dns):
            yield f'cluster-dns "{dns}" is not an address. Use one in service-cidr.'
