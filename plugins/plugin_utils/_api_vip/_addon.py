"""rke2_api_vip: an address of the API that moves between the servers."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator, Mapping
from typing import TypedDict

from ...module_utils._base import _paths
from ...module_utils._base._data import Vars
from ...module_utils._rke2 import _vip
from .._base import _addresses, _checks, _yaml
from .._base._checks import Check
from .._base._errors import some
from .._base._local_files import LocalFiles
from .._rke2.plan import _shared
from .._rke2.plan._addon import Addon, Needs
from .._rke2.plan._plan import Share
from .._rke2.plan._planning import Planning
from .._rke2.plan._state import Cluster, Findings, Host
from .._rke2.settings._inventory import Inventory, Problem
from . import _kube_vip


class NewImage(TypedDict):
    """To try before the manifest changes, while the address still works."""

    address: str
    image: str
    nodes: list[str]


class VipShare(Share):
    address: str
    new_image: NewImage | None


class ApiVip(Addon[VipShare]):
    name, title = "api_vip", "API address"
    has_role = False  # agents join through the address, so its tasks lie between the waves
    cluster_wide = ("rke2_api_vip", "rke2_api_vip_image")

    def refiners(self, local: LocalFiles) -> Mapping[str, Check]:
        image = _checks.text(r"[\w.:/@-]+", "Write an image with its tag.")
        return {"rke2_api_vip": _checks.address, "rke2_api_vip_image": image}

    def problems(self, inventory: Inventory) -> Iterator[Problem]:
        vip, server = inventory.leading["rke2_api_vip"], inventory.leading_host
        if not vip:
            return
        for host in (host for host, address in inventory.addresses if address == vip):
            yield host, f"rke2_api_vip {vip} is this host's address too. Use one that no host has."
        own = _addresses.span(vip)
        for key, span in inventory.ranges:
            if span.overlaps(own):
                yield (
                    server,
                    f"rke2_api_vip {vip} lies in {key} {span.text}. Use a free address of the servers' own network.",
                )
        families = [span.family for key, span in inventory.ranges if key == "cluster-cidr"]
        if families and own.family not in families:
            yield (
                server,
                f"rke2_api_vip {vip} is of an address family that cluster-cidr lacks. Use one of the nodes' family.",
            )

    def check(self, run: Planning) -> None:
        address = run.cluster.leading["rke2_api_vip"]
        ours = bool(address) and _is_ours(run.cluster, address)
        for host in (host for host in run.cluster.hosts.values() if address and host.reachable):
            if address in host.node_ip:
                run.findings.refuse(
                    host, f"rke2_api_vip {address} is this node's own address. Use one that no host has."
                )
            elif not ours and any(entry["address"] == address for entry in host.machine["addresses"]):
                run.findings.refuse(
                    host,
                    f"it has rke2_api_vip {address} already, and not from us. If something else floats that address, "
                    "set rke2_api_address to it instead. If not, use one that no host has.",
                )

    def manifests(self, run: Planning) -> dict[str, str]:
        cluster, address = run.cluster, run.cluster.leading["rke2_api_vip"]
        if not address:
            return {}
        nodes: dict[str, list[str]] = {}
        for server in cluster.servers:
            if (server.member or server.changeable) and server.shape.api:
                nodes.setdefault(_link(server, address, run.findings), []).append(server.node_name)
        # A server that cannot be seen may be on another link, which the manifest is not to forget.
        if _held(cluster) and _is_ours(cluster, address) and not all(server.reachable for server in cluster.servers):
            return {_vip.MANIFEST: _held(cluster)}
        objects = _kube_vip.objects(address, cluster.leading["rke2_api_vip_image"], nodes)
        return {_vip.MANIFEST: _paths.HEADER + _yaml.dump(*objects)}

    def plan(self, run: Planning) -> VipShare | None:
        address = run.cluster.leading["rke2_api_vip"]
        if not address:
            return None
        if joining := next((wave for wave in run.plan.waves if wave.role == "agent"), None):
            joining.vip = True
        return VipShare(hosts=[], changes=[], address=address, new_image=_new_image(run))

    def report(self, share: VipShare, result: Vars) -> list[str]:
        return [f"The API is at {share['address']}, held by {result['holder']}."] if result.get("holder") else []

    def download(self, cluster: Cluster, needs: Needs) -> None:
        if cluster.leading["rke2_api_vip"]:
            needs.images.add(cluster.leading["rke2_api_vip_image"])


def _held(cluster: Cluster) -> str:
    return _shared.held(cluster).get(_vip.MANIFEST, "")


def _is_ours(cluster: Cluster, address: str) -> bool:
    texts = (_shared.ours(server).get(_vip.MANIFEST, "") for server in cluster.servers if server.reachable)
    return address in map(_vip.in_manifest, texts)


def _new_image(run: Planning) -> NewImage | None:
    cluster = run.cluster
    # An image that comes from an archive is there only after the node's next start.
    if not run.plan.manifests or any(steps.images and steps.images["copy"] for steps in run.plan.hosts.values()):
        return None
    new = _kube_vip.images(run.manifests.get(_vip.MANIFEST, "")) - _kube_vip.images(_held(cluster))
    nodes = [server.node_name for server in cluster.members if server.shape.api and cluster.is_ready(server.node_name)]
    address = _vip.in_manifest(_held(cluster))
    return NewImage(address=address, image=new.pop(), nodes=nodes) if address and new and nodes else None


def _link(server: Host, address: str, findings: Findings) -> str:
    """Left to itself, kube-vip takes the link of the default route."""
    own = [entry for entry in server.machine["addresses"] if entry["address"] != address]
    networks = {ipaddress.ip_network(f"{e['address']}/{e['prefix']}", strict=False): e["interface"] for e in own}
    for network, link in networks.items():
        if ipaddress.ip_address(address) in network:
            return str(link)
    findings.refuse(
        server,
        f"rke2_api_vip {address} is on none of its networks ({some(map(str, networks))}), and is announced by ARP. "
        "Use a free address of a network that all servers are on, or a load balancer as rke2_api_address.",
    )
    return ""
