"""The role cilium_l2: addresses on the LAN for LoadBalancer Services."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from ...module_utils._base import _paths
from ...module_utils._base._data import Object, Vars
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
from . import _gateway, _pools, _reach


class L2Share(Share):
    values: _pools.L2Values
    versions: dict[str, str]  # empty until Cilium has registered its CRDs
    to_check: _l2.Applied | None  # with nothing to apply, which the check of the nodes then covers
    probe_host: str  # auto, none, or a host
    networks: list[str]  # the nodes'


class L2(Addon[L2Share]):
    name, title = "cilium_l2", "L2"
    cluster_wide = ("cilium_l2_pools", "cilium_l2_interfaces", "cilium_l2_ingress_vip", "cilium_l2_probe_host")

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
        vip, prober = values["cilium_l2_ingress_vip"], inventory.leading["cilium_l2_probe_host"]
        if prober not in ("auto", "none", "localhost", *inventory.groups.get("all", [])):
            yield "", f'cilium_l2_probe_host is "{prober}", which is not in the inventory. Add it, or use auto or none.'
        families = {span.family for key, span in inventory.ranges if key == "service-cidr"}
        if vip and families and (family := _addresses.span(vip).family) not in families:
            yield (
                "",
                f'cilium_l2_ingress_vip is "{vip}", and service-cidr has no IPv{family} range. Use another address.',
            )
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
        _gateway.check(run)
        servers = [server for server in run.servers_in_run if server.shape.api]
        if not (servers and run.verifies(self.name)):
            return None
        values, api = _values(run.cluster.leading), run.cluster.api
        observed = api["l2"] if api else _l2.Observed(versions={}, objects=[])
        _reach.check(values, run)
        values["cilium_l2_pools"] = _pools.without_vip(values, observed["objects"])
        versions = observed["versions"] if len(observed["versions"]) == len(_l2.KINDS) else {}
        staged = _pools.staged(values, versions or dict.fromkeys(_l2.KINDS.values(), ""))
        try:
            differing, stale = _l2.differences(observed["objects"], staged["objects"])
        except KubemeshError as error:
            run.findings.refuse(None, str(error))
            return None
        _note_renumbering(observed["objects"], differing, run.findings)
        changes = [f"set {item['kind']} {item['metadata']['name']}" for item in differing]
        changes += [f"remove {name} from {resource}" for resource, name in stale]
        if any((server.rke2["l2_staged"] or "") != staged["text"] for server in servers):
            changes.insert(0, f"write {_paths.L2_STAGED}" if staged["text"] else f"remove {_paths.L2_STAGED}")
        if not (staged["objects"] or changes):
            return None
        changes = changes if run.parts else []
        applied = _l2.Applied(objects=staged["objects"], versions=versions, vip=values["cilium_l2_ingress_vip"])
        to_check = applied if versions and not changes else None
        return L2Share(
            hosts=[server.name for server in servers][: 1 if to_check else None],
            changes=changes,
            to_check=to_check,
            values=values,
            versions=versions,
            probe_host=run.cluster.leading["cilium_l2_probe_host"],
            networks=list(map(str, run.context.networks)),
        )

    def report(self, share: L2Share, result: Vars) -> list[str]:
        vip, node = share["values"]["cilium_l2_ingress_vip"], result.get("announcer")
        return [f"The ingress is at {vip}, announced by {node}. {result.get('proof', '')}".strip()] if node else []


def _values(settings: Resolved) -> _pools.L2Values:
    return {
        "cilium_l2_pools": settings["cilium_l2_pools"],
        "cilium_l2_interfaces": settings["cilium_l2_interfaces"],
        "cilium_l2_ingress_vip": settings["cilium_l2_ingress_vip"],
    }


def _note_renumbering(present: list[Object], differing: list[Object], findings: Findings) -> None:
    wanted = {item["metadata"]["name"]: item["spec"]["blocks"] for item in differing if "blocks" in item["spec"]}
    for item in (item for item in present if "Pool" in item["kind"] and item["metadata"]["name"] in wanted):
        name = item["metadata"]["name"]
        if name != _pools.INGRESS_POOL and any(block not in wanted[name] for block in item["spec"].get("blocks") or []):
            findings.announce(None, f"A range of the pool {name} changes, so its Services may get other addresses.")


def _covered(values: _pools.L2Values, addresses: Iterable[tuple[str, str]]) -> Iterator[Problem]:
    for host, address in addresses:
        if holder := _pools.holding(values, _addresses.span(address)):
            yield host, _pools.node_address_refusal(holder, address)


def _check_interfaces(cluster: Cluster, findings: Findings) -> None:
    patterns = cluster.leading["cilium_l2_interfaces"]
    for host in cluster.hosts.values():
        if patterns and host.settings and host.reachable and not host.in_maintenance:
            names = [
                name for name in host.machine["interfaces"] if not name.startswith(("lxc", "cilium_")) and name != "lo"
            ]
            if not any(re.search(pattern, name) for pattern in patterns for name in names):
                findings.refuse(
                    host,
                    f"cilium_l2_interfaces {patterns} matches none of its interfaces: {some(names, 12)}. "
                    "Add a pattern for it, or leave the variable empty to announce on all.",
                )
