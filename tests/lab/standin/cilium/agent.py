"""The agent: a routed pod network, a status for cilium-dbg, and L2 leases."""

from __future__ import annotations

import ipaddress
import json
import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from support import lease
from support.kube import NODES, Kube
from support.runtime import SLURM_ROOT, Json, forever, log, retry, run, spawn, timestamp, write

from . import common, datapath
from .datapath import ROUTE_PROTOCOL

STATUS = Path("/tmp/status.json")
NODE = os.environ["NODE_NAME"]


def _devices(patterns: str) -> dict[str, list[str]]:
    links = json.loads(run("ip", "-json", "-4", "address", "show"))
    wanted = "|".join(re.escape(pattern).replace(r"\+", ".*") for pattern in re.split("[ ,]", patterns) if pattern)
    return {
        link["ifname"]: [entry["local"] for entry in link["addr_info"]]
        for link in links
        if re.fullmatch(wanted or "(?!lo$|cilium_|lxc|veth).*", link["ifname"])
    }


def _create_links_and_chains() -> None:
    """What real Cilium leaves on a host."""
    for link in ("cilium_host type veth peer name cilium_net", "cilium_vxlan type vxlan external dstport 8472"):
        with suppress(OSError):
            run("ip", "link", "add", *link.split())
    for table, chain, parent in (("filter", "CILIUM_INPUT", "INPUT"), ("nat", "CILIUM_POST_nat", "POSTROUTING")):
        with suppress(OSError):
            run("iptables", "-t", table, "-N", chain)
            run("iptables", "-t", table, "-A", parent, "-j", chain)


def _ipv4(ranges: list[str]) -> str:
    """The stand-in routes IPv4 alone."""
    return next((entry for entry in ranges if ":" not in entry), "")


def _write_cni(kube: Kube, settings: dict[str, str]) -> None:
    if not (cidr := _ipv4(kube.get(f"{NODES}/{NODE}")["spec"].get("podCIDRs", []))):
        raise OSError("required IPv4 PodCIDR not available")
    ipam = {"type": "host-local", "subnet": cidr, "routes": [{"dst": "0.0.0.0/0"}], "dataDir": "/run/cilium/ipam"}
    plugins: list[Json] = [{"type": "ptp", "ipam": ipam}]
    if settings.get("cni-chaining-mode") == "portmap":
        plugins.append({"type": "portmap", "capabilities": {"portMappings": True}})
    network = {"cniVersion": "1.0.0", "name": "cilium", "plugins": plugins}
    write(Path("/etc/cni/net.d/05-cilium.conflist"), json.dumps(network))
    datapath.masquerade(cidr, _ipv4(os.environ["CLUSTER_CIDR"].split(",")))


def _require_services(settings: dict[str, str]) -> None:
    """Without replacement, only kube-proxy can make the API's service address answer."""
    if settings["kube-proxy-replacement"] != "true":
        address = (os.environ["KUBERNETES_PORT_443_TCP_ADDR"], 443)
        retry(lambda: socket.create_connection(address, 2).close(), "Services do not work without kube-proxy", 2)


class Agent:
    def __init__(self, kube: Kube, settings: dict[str, str]) -> None:
        self.kube, self.settings = kube, settings
        self.devices = _devices(settings.get("devices", ""))
        self.labels: dict[str, str] = {}
        self.routes: dict[str, str] = {}
        self.carrying = False

    def carry_services(self) -> None:
        """It takes a kube-proxy, so the stand-in does this only where a test can tell."""
        if not self.carrying:
            self.carrying = True
            spawn(forever, lambda: datapath.carry_services(self.kube, NODE), 1, "Services")

    def route_to_nodes(self) -> None:
        nodes = self.kube.items(f"{NODES}?resourceVersion=0")
        for node in nodes:
            cidr = _ipv4(node["spec"].get("podCIDRs", []))
            address = _ipv4([a["address"] for a in node["status"].get("addresses", []) if a["type"] == "InternalIP"])
            if node["metadata"]["name"] == NODE:
                self.labels = node["metadata"]["labels"]
            elif cidr and address and self.routes.get(cidr) != address:
                with suppress(OSError):
                    run("ip", "route", "replace", cidr, "via", address, "proto", ROUTE_PROTOCOL)
                    self.routes[cidr] = address
        write(STATUS, json.dumps(self._status([node["metadata"]["name"] for node in nodes])))

    def _status(self, nodes: list[str]) -> Json:
        replacement = {"mode": self.settings["kube-proxy-replacement"].title()}
        devices = {
            "devices": list(self.devices),
            "deviceList": [{"name": n, "ip": ip} for n, ip in self.devices.items()],
        }
        controller = {"success-count": 1, "last-success-timestamp": timestamp()}
        return {
            "cilium": {"state": "Ok", "msg": "stand-in"},
            "kubernetes": {"state": "Ok"},
            "kvstore": {"state": "Disabled"},
            "cni-file": {"state": "Ok", "msg": "successfully wrote CNI configuration file"},
            "hubble": {"state": "Disabled"},
            "auth-certificate-provider": {"state": "Disabled"},
            "cluster": {"ciliumHealth": {"state": "Ok"}, "self": NODE, "nodes": [{"name": name} for name in nodes]},
            "kube-proxy-replacement": replacement | devices,
            "controllers": [{"name": "sync-host-ips", "status": controller}],
        }

    def _announces(self, policy: Json, service: Json) -> bool:
        """As upstream, a node joins the election even if the policy matches none of its devices."""
        return bool(
            policy.get("loadBalancerIPs")
            and common.addresses(service)
            and common.selects(policy.get("nodeSelector"), self.labels)
            and common.selects_service(policy, service)
        )

    def hold_leases(self) -> None:
        policies = [policy.get("spec", {}) for policy in self.kube.items(common.POLICIES)]
        wanted = {
            f"cilium-l2announce-{service['metadata']['namespace']}-{service['metadata']['name']}": service
            for service in (common.load_balancers(self.kube) if policies else [])
            if any(self._announces(policy, service) for policy in policies)
        }
        held_here = [service for name, service in wanted.items() if lease.hold(self.kube, name, NODE)]
        patterns = [pattern for policy in policies for pattern in policy.get("interfaces") or [""]]
        answered = held_here if any(re.search(each, device) for each in patterns for device in self.devices) else []
        if policies:
            self.carry_services()
        if self.carrying:
            datapath.answer_arp_for({address for service in answered for address in common.addresses(service)})
        for held in self.kube.items(lease.LEASES):
            name = held["metadata"]["name"]
            if name.startswith("cilium-l2announce-") and name not in wanted and held["spec"]["holderIdentity"] == NODE:
                self.kube.delete(f"{lease.LEASES}/{name}")


def main() -> None:
    # Lab hosts have no default route, and kube-proxy's rules see only packets that have a route.
    services = ipaddress.ip_network(_ipv4(os.environ["SERVICE_CIDR"].split(",")), strict=False)
    run("ip", "route", "replace", str(services), "dev", next(iter(_devices(""))), "proto", ROUTE_PROTOCOL)
    kube, settings = common.connect()
    _require_services(settings)
    agent = Agent(kube, settings)
    datapath.bring_own_iptables()
    _create_links_and_chains()
    retry(lambda: _write_cni(kube, settings), "Waiting for k8s node information")
    retry(agent.route_to_nodes, "Waiting for nodes")
    if settings["kube-proxy-replacement"] == "true" and SLURM_ROOT.exists():
        agent.carry_services()
    if settings["kube-proxy-replacement"] == "true":
        spawn(forever, datapath.HostPorts(kube, NODE).carry, 4, "Host ports")
    common.report_ready(9879)
    log("Daemon initialization completed")
    if settings.get("enable-l2-announcements") == settings["kube-proxy-replacement"] == "true":
        spawn(forever, agent.hold_leases, 2, "L2 announcements")
    forever(agent.route_to_nodes, 4, "Node discovery")
