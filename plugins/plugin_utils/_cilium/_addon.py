"""The role cilium_l2: addresses on the LAN for LoadBalancer Services."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from ...module_utils._base._data import Vars
from ...module_utils._base._errors import KubemeshError
from ...module_utils._cilium import _l2
from .._base import _addresses, _checks
from .._base._checks import Check
from .._base._errors import some
from .._base._local_files import LocalFiles
from .._base._spec import Resolved
from .._rke2.plan._addon import Addon
from .._rke2.plan._plan import Share
from .._rke2.plan._planning import Planning
from .._rke2.plan._state import Cluster, Findings
from .._rke2.settings._inventory import Inventory, Problem
from . import _pools


class L2Share(Share):
    values: _pools.L2Values
    versions: dict[str, str]  # empty until Cilium has registered its CRDs


class L2(Addon[L2Share]):
    name, title = "cilium_l2", "L2"
    cluster_wide = ("cilium_l2_pools", "cilium_l2_interfaces", "cilium_l2_ingress_vip")

    def refiners(self, local: LocalFiles) -> Mapping[str, Check]:
        return {
            "cilium_l2_pools": _pools.parse,
            "cilium_l2_interfaces": _pools.interface_patterns,
            "cilium_l2_ingress_vip": _checks.address,
        }

    def problems(self, inventory: Inventory) -> Iterator[Problem]:
        values = _values(inventory.leading)
        yield from _covered(values, inventory.addresses)
        for name in ("rke2_api_address", "rke2_api_vip"):
            api = inventory.leading[name]
            if _checks.is_address(api) and (holder := _pools.holding(values, _addresses.span(api))):
                yield "", f"{holder} holds {name} {api}, and announcing needs a working API. Use another address."
        for key, span in inventory.ranges:
            if holder := _pools.holding(values, span):
                yield (
                    inventory.leading_host,
                    f"{holder} overlaps {key} {span.text}. Use free addresses of the nodes' own network.",
                )

    def check(self, run: Planning) -> None:
        cluster = run.cluster
        owners = {address: name for name, node in cluster.nodes.items() for address in node["addresses"]}
        for host in cluster.servers + cluster.agents:
            if host.member or host.changeable:
                owners.update({entry["address"]: host.name for entry in host.machine["addresses"]})
        run.findings.refusals += _covered(
            _values(cluster.leading), ((name, address) for address, name in owners.items())
        )
        _check_interfaces(cluster, run.findings)

    def plan(self, run: Planning) -> L2Share | None:
        """None when L2 is neither wanted nor left over."""
        servers = [server for server in run.servers_in_run if server.shape.api]
        if not (servers and run.verifies(self.name)):
            return None
        values, api = _values(run.cluster.leading), run.cluster.api
        observed = api["l2"] if api else _l2.Observed(versions={}, objects=[])
        versions = observed["versions"] if len(observed["versions"]) == len(_l2.KINDS) else {}
        staged = _pools.staged(values, versions or dict.fromkeys(_l2.KINDS.values(), ""))
        try:
            differing, stale = _l2.differences(observed["objects"], staged["objects"])
        except KubemeshError as error:
            run.findings.refuse(None, str(error))
            return None
        changes = [f"set {item['kind']} {item['metadata']['name']}" for item in differing]
        changes += [f"remove {name} from {resource}" for resource, name in stale]
        if any((server.rke2["l2_staged"] or "") != staged["text"] for server in servers):
            changes.insert(0, "stage the file" if staged["text"] else "remove the staged file")
        if not (staged["objects"] or changes):
            return None
        hosts = [server.name for server in servers]
        return L2Share(hosts=hosts, changes=changes if run.parts else [], values=values, versions=versions)

    def report(self, share: L2Share, result: Vars) -> list[str]:
        vip, node = share["values"]["cilium_l2_ingress_vip"], result.get("announcer")
        return [f"The ingress is at {vip}, announced by {node}."] if node else []


def _values(settings: Resolved) -> _pools.L2Values:
    return {
        "cilium_l2_pools": settings["cilium_l2_pools"],
        "cilium_l2_interfaces": settings["cilium_l2_interfaces"],
        "cilium_l2_ingress_vip": settings["cilium_l2_ingress_vip"],
    }


def _covered(values: _pools.L2Values, addresses: Iterable[tuple[str, str]]) -> Iterator[Problem]:
    for host, address in addresses:
        if holder := _pools.holding(values, _addresses.span(address)):
            yield host, _pools.node_address_refusal(holder, address)


def _check_interfaces(cluster: Cluster, findings: Findings) -> None:
    patterns = cluster.leading["cilium_l2_interfaces"]
    for host in cluster.hosts.values():
        if patterns and host.settings and host.reachable:
            names = [
                name for name in host.machine["interfaces"] if not name.startswith(("lxc", "cilium_")) and name != "lo"
            ]
            if not any(re.search(pattern, name) for pattern in patterns for name in names):
                findings.refuse(
                    host,
                    f"cilium_l2_interfaces {patterns} matches none of its interfaces: {some(names, 12)}. "
                    "Add a pattern for it, or leave the variable empty to announce on all.",
                )
