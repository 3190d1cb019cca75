"""Whether the LAN can reach the addresses: what the plan can tell, and what a connection proves."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator, Mapping

from ...module_utils._cilium import _probe
from ...module_utils._cilium._cilium import Agent
from .._base import _addresses
from .._base._errors import some
from .._rke2.plan._planning import Planning
from .._rke2.plan.host import _node_networks
from .._rke2.settings import _inventory, _version
from . import _pools


def check(values: _pools.L2Values, run: Planning) -> None:
    vip, findings = values["cilium_l2_ingress_vip"], run.findings
    families = {
        span.family for key, span in _inventory.cluster_ranges(run.cluster.server_config) if key == "service-cidr"
    }
    addresses = (entry for host in run.cluster.hosts.values() if host.reachable for entry in host.machine["addresses"])
    networks = set(_node_networks.parse(f"{entry['address']}/{entry['prefix']}" for entry in addresses))
    entries = [
        (f'cilium_l2_pools entry "{span.text}"', span, False) for span in _pools.spans(values["cilium_l2_pools"])
    ]
    for name, span, is_vip in entries + (
        [(f'cilium_l2_ingress_vip "{vip}"', _addresses.span(vip), True)] if vip else []
    ):
        report = findings.refuse if is_vip else findings.note
        near = [network for network in networks if span.overlaps(_addresses.span(str(network)))]
        ends = (
            end
            for network in near
            if network.version == 4 and network.prefixlen < 31
            for end in (network[0], network[-1])
        )
        if span.family not in families:
            findings.note(None, f"{name} is IPv{span.family}, and service-cidr is not, so no Service can use it.")
        elif span.family == 6 and not _version.has_cilium_1_19(run.chart_version):
            report(None, f"{name} is IPv6, which the Cilium of {run.chart_version} cannot announce. Upgrade RKE2.")
        elif not near and run.cluster.all_seen:
            findings.note(None, f"{name} is on no node's network, so it works only where a router leads to it.")
        elif reserved := sorted(str(end) for end in ends if span.first <= int(end) <= span.last):
            report(None, f"{name} holds {some(reserved)}, the LAN's network or broadcast address. Leave that out.")


def device_problems(patterns: list[str], agents: Mapping[str, Agent]) -> Iterator[tuple[str, str]]:
    """By node. Such a node would still win the Lease, and then answer on no interface."""
    for node, agent in agents.items():
        devices = agent["devices"]
        if patterns and devices and not any(re.search(pattern, name) for pattern in patterns for name in devices):
            yield (
                node,
                f"L2: cilium_l2_interfaces {patterns} matches none of the devices that Cilium uses there: "
                f"{some(devices)}. Correct the patterns, or name the interface in the chart value `devices`.",
            )


def controller_is_beside(vip: str, networks: list[str], nodes: list[str]) -> bool:
    """Whether it shares a network with the address and is no node. From elsewhere, a firewall may refuse."""
    source = _probe.source_for(vip)
    both = [ipaddress.ip_address(address) for address in (source or vip, vip)]
    shared = any(all(address in network for address in both) for network in _node_networks.parse(networks))
    return bool(source) and source not in nodes and shared
