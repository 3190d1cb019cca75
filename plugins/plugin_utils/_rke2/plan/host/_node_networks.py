"""The networks that the nodes are on. They are named instead of the nodes, so that a new node changes no other."""

from __future__ import annotations

import contextlib
import ipaddress
from collections.abc import Iterable
from typing import Union

from .._state import Cluster, Host

Network = Union[ipaddress.IPv4Network, ipaddress.IPv6Network]


def parse(texts: Iterable[str]) -> list[Network]:
    """Those of the texts that are a network or an address."""
    found = []
    for text in texts:
        with contextlib.suppress(ValueError):
            found.append(ipaddress.ip_network(text, strict=False))
    return found


def _of(host: Host) -> list[Network]:
    prefixes = {entry["address"]: f"/{entry['prefix']}" for entry in host.machine["addresses"]}
    return parse(address + prefixes.get(address, "") for address in host.node_ip)


def _within(network: Network, others: Iterable[Network]) -> bool:
    return any(network[0] in other and network[-1] in other for other in others)


def _widest(networks: Iterable[Network]) -> list[Network]:
    found: list[Network] = []
    for network in sorted(set(networks), key=lambda network: (network.prefixlen, network.version, int(network[0]))):
        if not _within(network, found):
            found.append(network)
    return found


def of_nodes(cluster: Cluster) -> list[Network]:
    """A node that was not observed counts with its address alone."""
    observed = [network for host in cluster.hosts.values() if host.reachable for network in _of(host)]
    return _widest(observed + parse(address for node in cluster.nodes.values() for address in node["addresses"]))


def not_covered(networks: Iterable[Network], covering: Iterable[str]) -> list[str]:
    known = parse(covering)
    return [str(network) for network in networks if not _within(network, known)]
