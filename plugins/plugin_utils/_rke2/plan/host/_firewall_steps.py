"""What rke2_firewall calls for on one host."""

from __future__ import annotations

from typing import TypedDict

from .....module_utils._host._firewall import ANY, Rule, RuleFields, fields_of
from ...settings import _charts, _config, _inventory
from ...settings._config_layers import packaged_plugin, uses_cilium
from .._state import Cluster, Findings, Host
from . import _node_networks

# Between nodes, by network plugin: overlays, health checks, WireGuard, BGP and Typha.
_PLUGIN_PORTS = {
    "cilium": ("tcp/4240", "tcp/4244", "udp/51871"),
    "canal": ("udp/8472", "tcp/9099", "udp/51820-51821"),
    "calico": ("udp/4789", "tcp/179", "tcp/5473", "tcp/9098-9099", "udp/51820-51821"),
    "flannel": ("udp/4789",),
}


class Firewall(TypedDict):
    allow: dict[str, list[RuleFields]]  # by firewall
    disable: list[str]
    untrack: list[str]  # pod ranges


def _plugin_ports(cluster: Cluster) -> list[str]:
    plugin = packaged_plugin(cluster.server_config)
    ports = list(_PLUGIN_PORTS.get(plugin or "", ()))
    if plugin == "cilium":
        values = _charts.cilium_in_force(cluster.leading.values, cluster.api["chart_configs"] if cluster.api else [])
        tunnel = 6081 if values.get("tunnelProtocol") == "geneve" else 8472
        ports.insert(0, f"udp/{values.get('tunnelPort') or tunnel}")
    return ports


def _ports(host: Host, cluster: Cluster) -> tuple[list[str], list[str]]:
    """Those for everybody, and those for the nodes alone."""
    config = cluster.server_config
    node_ports = (_config.flags("service-node-port-range", config.get("service-node-port-range")) or ["30000-32767"])[0]
    public = [f"tcp/{node_ports}", f"udp/{node_ports}"]
    public += ["tcp/80", "tcp/443"] if config.get("ingress-controller") != ["none"] else []
    public += ["tcp/6443"] if host.shape.api else []
    private = ["tcp/10250", *_plugin_ports(cluster)]
    # With the embedded registry, every node serves its images on the supervisor's port.
    private += ["tcp/9345"] if host.role == "server" or config.get("embedded-registry") else []
    private += ["tcp/2379-2381"] if host.shape.etcd else []
    private += ["tcp/5001"] if config.get("embedded-registry") else []
    return public, private


def _missing(host: Host, cluster: Cluster, present: list[Rule], networks: list[_node_networks.Network]) -> list[Rule]:
    public, private = ([port.partition("/")[::2] for port in ports] for ports in _ports(host, cluster))
    rules = [Rule(protocol, ports) for protocol, ports in public]
    for protocol, ports in private:
        sources = [rule.source for rule in present if rule == Rule(protocol, ports, rule.source)]
        if ANY not in sources:
            rules += [Rule(protocol, ports, source) for source in _node_networks.not_covered(networks, sources)]
    for key, span in _inventory.cluster_ranges(cluster.server_config):
        if key == "cluster-cidr":
            rules += [
                Rule(source=span.text),
                Rule(source=span.text, routed=True),
                Rule(destination=span.text, routed=True),
            ]
    return [rule for rule in rules if rule not in present]


def _to_untrack(host: Host, cluster: Cluster, findings: Findings) -> list[str]:
    config, machine = cluster.server_config, host.machine
    ranges = [span.text for key, span in _inventory.cluster_ranges(config) if key == "cluster-cidr"]
    affected = "firewalld" in machine["firewalls"] and uses_cilium(config) and config.get("disable-kube-proxy")
    if not affected or machine["untracked"] == ranges:
        return []
    if "nft" not in machine["netfilter"]:
        (findings.note if host.member else findings.refuse)(
            host,
            "firewalld drops outside connections to this node's LoadBalancer pods, and the rule against that needs the "
            "program nft. Install the package nftables, or set rke2_firewall to disable.",
        )
        return []
    return ranges


def decide(host: Host, cluster: Cluster, networks: list[_node_networks.Network], findings: Findings) -> Firewall | None:
    firewalls, choice = host.machine["firewalls"], host.wanted["rke2_firewall"]
    if choice == "leave":
        for name in [] if host.member else firewalls:
            findings.note(host, f"{name} is on, and is left as it is. It must pass the ports in docs/networking.md.")
        return None
    if choice == "disable":
        return {"allow": {}, "disable": sorted(firewalls), "untrack": []} if firewalls else None
    missing = {
        name: _missing(host, cluster, [Rule(**rule) for rule in rules], networks) for name, rules in firewalls.items()
    }
    allow = {name: fields_of(rules) for name, rules in missing.items() if rules}
    if allow and packaged_plugin(cluster.server_config) is None:
        findings.note(host, "the ports of a network plugin that you installed are not opened. Open them yourself.")
    untrack = _to_untrack(host, cluster, findings)
    return {"allow": allow, "disable": [], "untrack": untrack} if allow or untrack else None
