"""Each node's name and address."""

from __future__ import annotations

import ipaddress
import re

from ....module_utils._base._data import Config
from ....module_utils._host._network import Address
from ..._base import _addresses
from ..._base.kube import _labels
from ..settings import _config, _inventory
from ._state import Cluster, Findings, Host, removal_command

# Links that container and VM software makes for itself.
_VIRTUAL = re.compile(
    r"lo$|cilium|lxc|lxd|incus|cni|docker|podman|virbr|veth|flannel|cali|tunl|kube-|nodelocal|br-\w{12}$"
)


def assign(cluster: Cluster, findings: Findings) -> None:
    """Fill in `node_name` and `node_ip`. Members keep theirs, and newcomers follow the servers' network."""
    reachable = [host for host in cluster.servers + cluster.agents if host.reachable]
    for host in reachable:
        host.node_name = _name(host, cluster, findings)
        if host.member:
            host.node_ip = _joined_address(host, cluster, findings)
    for host in reachable:
        if not host.node_ip and (host.changeable or host.member):
            host.node_ip = _new_address(host, cluster, findings)
    named = [host for host in reachable if host.member or host.changeable]
    fix = "Node names are lower-cased. Give each its own hostname, or set rke2_node_name."
    findings.refusals += _inventory.duplicates(((host.name, host.node_name) for host in named), "node name", fix)
    addresses = ((host.name, address) for host in named for address in host.node_ip)
    findings.refusals += _inventory.duplicates(
        addresses, "node address", "List each machine once, or set rke2_node_ip."
    )
    _check_against_nodes([host for host in named if host.changeable and not host.member], cluster, findings)
    _check_ranges(named, cluster, findings)
    for host in named:
        _check_twin_links(host, findings)


def _name(host: Host, cluster: Cluster, findings: Findings) -> str:
    hostname = str(host.machine["hostname"]).lower()
    asked = host.settings["rke2_node_name"] if host.settings else None
    if host.member:
        name = _joined_name(host, cluster) or asked
        if name is None and host.changeable:
            findings.refuse(
                host, "RKE2 made up its node's name, and no Node has its address. Set rke2_node_name to it."
            )
        if asked and name and asked != name:
            findings.refuse(host, _kept("rke2_node_name", asked, name, name))
        return str(name or hostname)
    if host.changeable and not asked and _named_by_cloud(host.wanted.config):
        findings.note(host, "RKE2 names the node as the cloud does. Set rke2_node_name, unless that is the hostname.")
    if not asked and host.changeable and (hostname.startswith("localhost") or not _labels.is_dns_name(hostname)):
        findings.refuse(host, f'the hostname "{hostname}" cannot name a node. Change it, or set rke2_node_name.')
    return str(asked or hostname)


def _named_by_cloud(config: Config) -> bool:
    """Then RKE2 ignores node-name."""
    key = "node-name-from-cloud-provider-metadata"
    return config.get("cloud-provider-name") == "aws" or bool(_config.flags(key, config.get(key)))


def _joined_name(host: Host, cluster: Cluster) -> str | None:
    """Without our node-name, the cluster may know it by a cloud's name, with a suffix, or by an earlier hostname."""
    config = host.live_config
    name = str(config.get("node-name") or host.machine["hostname"]).lower()
    made_up = _named_by_cloud(config) or bool(_config.flags("with-node-id", config.get("with-node-id")))
    if made_up and not host.foreign:
        return str(host.disk_config.get("node-name") or name).lower()
    if name in cluster.nodes or (config.get("node-name") and not made_up):
        return name
    own = {entry["address"] for entry in host.machine["addresses"]}
    found = [node["name"] for node in cluster.nodes.values() if own.intersection(node["addresses"])]
    return found[0] if len(found) == 1 else None if made_up else name


def _kept(variable: str, asked: str, actual: str, node: str) -> str:
    return (
        f'{variable} gives "{asked}", but the node joined as "{actual}" and keeps that. Put it back, or remove the '
        f"node with {removal_command(node)} and let it join anew."
    )


def _joined_address(host: Host, cluster: Cluster, findings: Findings) -> list[str]:
    from_etcd = [member["address"] for member in cluster.etcd_members if member["node"] == host.node_name]
    from_node = cluster.nodes[host.node_name]["addresses"] if host.node_name in cluster.nodes else []
    actual = _config.flags("node-ip", host.live_config.get("node-ip")) or from_node or from_etcd
    on = {entry["address"]: entry["interface"] for entry in host.machine["addresses"]}
    if actual and actual[0] not in on:
        findings.note(
            host, f"it joined as {actual[0]} and no longer has that address. Give it back, or remove the node."
        )
    elif actual and host.settings:
        asked, interface = host.settings["rke2_node_ip"], host.settings["rke2_node_interface"]
        if asked and asked != actual:
            findings.refuse(host, _kept("rke2_node_ip", ",".join(asked), ",".join(actual), host.node_name))
        if interface and on[actual[0]] != interface:
            findings.refuse(
                host, _kept("rke2_node_interface", interface, f"{actual[0]} on {on[actual[0]]}", host.node_name)
            )
    return list(actual)


def _listing(addresses: list[Address]) -> str:
    return ", ".join(f"{entry['address']} on {entry['interface']}" for entry in addresses) or "none"


def _new_address(host: Host, cluster: Cluster, findings: Findings) -> list[str]:
    asked = host.settings["rke2_node_ip"] if host.settings else []
    families = [span.family for key, span in _inventory.cluster_ranges(cluster.server_config) if key == "cluster-cidr"]
    if not asked:
        chosen = [_choose(host, family, cluster, findings) for family in families]
        return [address for address in chosen if address]
    present = host.machine["addresses"]
    for address in set(asked) - {entry["address"] for entry in present}:
        findings.refuse(host, f'rke2_node_ip has "{address}", which the host lacks. Use one of: {_listing(present)}.')
    if [ipaddress.ip_address(address).version for address in asked] != families:
        order = " then ".join(f"IPv{family}" for family in families)
        findings.refuse(host, f'rke2_node_ip is "{",".join(asked)}", but cluster-cidr needs {order}. Give that.')
    return list(asked)


def _candidates(host: Host, family: int, floating: list[str], interface: str | None = None) -> list[Address]:
    found = [
        entry
        for entry in host.machine["addresses"]
        if (":" in entry["address"]) == (family == 6)
        and entry["up"]
        and not entry["secondary"]
        and (entry["interface"] == interface if interface else not _VIRTUAL.match(entry["interface"]))
    ]
    # A floating address shares a link with the host's own, and is the API address or has no network around it.
    fixed = [entry for entry in found if entry["address"] not in floating and entry["prefix"] < (32, 128)[family == 6]]
    links = {entry["interface"] for entry in fixed}
    return [entry for entry in found if entry in fixed or entry["interface"] not in links]


def _choose(host: Host, family: int, cluster: Cluster, findings: Findings) -> str | None:
    interface = host.settings["rke2_node_interface"] if host.settings else None
    floating = cluster.leading.api_addresses
    candidates = _candidates(host, family, floating, interface)
    if not candidates:
        cause = f'rke2_node_interface "{interface}" has' if interface else "the host has"
        present = _listing(host.machine["addresses"])
        findings.refuse(host, f"{cause} no usable IPv{family} address. Set rke2_node_ip to one of: {present}.")
        return None
    if len(candidates) > 1:
        peers = [address for server in cluster.servers for address in server.node_ip] or [
            entry["address"]
            for other in cluster.hosts.values()
            if other.reachable and other is not host
            for entry in _candidates(other, family, floating)
        ]
        scores = [_neighbours(entry, peers) for entry in candidates]
        candidates = [entry for entry, score in zip(candidates, scores) if score == max(scores)]
    # Among networks that serve equally well, the one that the user reaches the host by.
    candidates = [entry for entry in candidates if entry["address"] in host.seen["reached_at"]] or candidates
    if len(candidates) > 1:
        findings.refuse(
            host, f"the node address could be {_listing(candidates)}. Set rke2_node_ip or rke2_node_interface."
        )
        return None
    return str(candidates[0]["address"])


def _neighbours(entry: Address, peers: list[str]) -> int:
    network = ipaddress.ip_network(f"{entry['address']}/{entry['prefix']}", strict=False)
    return sum(ipaddress.ip_address(peer) in network for peer in peers if peer != entry["address"])


def _check_against_nodes(newcomers: list[Host], cluster: Cluster, findings: Findings) -> None:
    owners = {address: name for name, node in cluster.nodes.items() for address in node["addresses"]}
    in_etcd = {member["node"] for member in cluster.etcd_members}
    for host in newcomers:
        name = host.node_name
        if name in cluster.nodes and not host.rke2["node_password"] and name not in in_etcd:
            findings.refuse(
                host,
                f'the cluster has a node "{name}", and this host lacks its node password, so RKE2 would reject it. '
                f"If the host was reinstalled, run {removal_command(name)} first. If not, set rke2_node_name.",
            )
        for address in host.node_ip:
            if owners.get(address, name) != name and owners[address] not in in_etcd:
                findings.refuse(
                    host,
                    f'its address {address} belongs to the node "{owners[address]}". If that node is gone, run '
                    f"{removal_command(owners[address])} first.",
                )


def _check_twin_links(host: Host, findings: Findings) -> None:
    links = [entry for entry in host.machine["addresses"] if entry["up"] and not _VIRTUAL.match(entry["interface"])]
    for own in (entry for entry in links if entry["address"] in host.node_ip[:1]):
        others = (e for e in links if e["prefix"] not in (32, 128) and _neighbours(own, [e["address"]]))
        if twins := sorted({entry["interface"] for entry in others} - {own["interface"]}):
            findings.note(
                host,
                f"{' and '.join([own['interface'], *twins])} are on one network. Either may answer ARP for the other, "
                "which makes the pods' tunnel unstable. Bond them, or take one off that network.",
            )


def _check_ranges(hosts: list[Host], cluster: Cluster, findings: Findings) -> None:
    ranges = _inventory.cluster_ranges(cluster.server_config)
    for host in hosts:
        for address in host.node_ip:
            for key, span in ranges:
                if not host.member and span.overlaps(_addresses.span(address)):
                    findings.refuse(host, f"its address {address} lies in {key} {span.text}. Set another {key}.")
