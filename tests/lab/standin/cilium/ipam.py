"""LB IPAM: gives services addresses from pools, and writes the conditions of both."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from support.kube import Kube
from support.runtime import Json, timestamp

from . import common


class Pool:
    def __init__(self, item: Json) -> None:
        self.item, self.spec, self.conflict = item, item.get("spec", {}), ""
        self.ranges = [self._range(block) for block in self.spec.get("blocks", [])]

    def _range(self, block: Json) -> range:
        if "cidr" not in block:
            return range(int(ip_address(block["start"])), int(ip_address(block.get("stop") or block["start"])) + 1)
        network = ip_network(block["cidr"], strict=False)
        margin = int(self.spec.get("allowFirstLastIPs") == "No" and network.num_addresses > 2)
        return range(int(network[0]) + margin, int(network[-1]) + 1 - margin)

    def __contains__(self, address: str) -> bool:
        try:
            return any(int(ip_address(address)) in block for block in self.ranges)
        except ValueError:
            return False

    def __iter__(self) -> Iterator[str]:
        return (str(ip_address(number)) for block in self.ranges for number in block)

    def overlaps(self, other: Pool) -> bool:
        pairs = ((a, b) for a in self.ranges for b in other.ranges if a is not b)
        return any(a.start < b.stop and b.start < a.stop for a, b in pairs)

    @property
    def allocating(self) -> bool:
        return not (self.conflict or self.spec.get("disabled"))


def _allocate(service: Json, pools: list[Pool], taken: dict[str, Json]) -> tuple[list[str], str]:
    """The service's addresses, and the reason for its condition."""
    matching = [pool for pool in pools if common.selects_service(pool.spec, service)]
    usable, held = [pool for pool in matching if pool.allocating], common.addresses(service)
    pinned = _annotation(service, "ips") or service["spec"].get("loadBalancerIP", "")
    requested = [address.strip() for address in pinned.split(",") if address.strip()]
    for address in requested:
        owner, key = taken.get(address, service), _annotation(service, "sharing-key")
        if not any(address in pool for pool in (matching if address in held else usable)):
            elsewhere = any(address in pool for pool in pools if pool not in matching)
            return [], "pool_selector_mismatch" if elsewhere else "no_pool"
        if owner is not service and not (key and key == _annotation(owner, "sharing-key")):
            return [], "already_allocated"
    if chosen := requested or [address for address in held if any(address in pool for pool in matching)]:
        return chosen, "satisfied"
    if free := next((address for pool in usable for address in pool if address not in taken), None):
        return [free], "satisfied"
    return [], "out_of_ips" if usable else "no_pool"


def _annotation(service: Json, name: str) -> str:
    return str(service["metadata"].get("annotations", {}).get(f"lbipam.cilium.io/{name}", ""))


def _report(kube: Kube, path: str, item: Json, conditions: list[tuple[str, str, str, str]], **status: Json) -> None:
    """Writes the status, if it differs."""
    fields, current = ("type", "status", "reason", "message"), item.get("status", {})
    generation = item["metadata"].get("generation", 0)
    wanted = [dict(zip(fields, entry, strict=True)) | {"observedGeneration": generation} for entry in conditions]
    found = [
        {key: entry.get(key, "") for key in fields} | {"observedGeneration": entry.get("observedGeneration", 0)}
        for entry in current.get("conditions", [])
    ]
    if found != wanted or status:
        stamped = [entry | {"lastTransitionTime": timestamp()} for entry in wanted]
        kube.patch(f"{path}/status", {"status": {"conditions": stamped, **status}})


def _report_pool(kube: Kube, pool: Pool, taken: dict[str, Json]) -> None:
    total, used = sum(block.stop - block.start for block in pool.ranges), sum(address in pool for address in taken)
    conflict = ("True", "cidr_overlap", pool.conflict) if pool.conflict else ("False", "resolved", "")
    counts = {"IPsTotal": total, "IPsAvailable": total - used, "IPsUsed": used}
    conditions = [("cilium.io/PoolConflict", *conflict)]
    conditions += [(f"cilium.io/{name}", "Unknown", "noreason", str(count)) for name, count in counts.items()]
    _report(kube, f"{common.POOLS}/{pool.item['metadata']['name']}", pool.item, conditions)


def reconcile(kube: Kube) -> None:
    items = sorted(kube.items(common.POOLS), key=lambda item: item["metadata"]["creationTimestamp"])
    pools, services = [Pool(item) for item in items], common.load_balancers(kube)
    for index, pool in enumerate(pools):
        if older := next((other for other in pools[: index + 1] if pool.overlaps(other)), None):
            pool.conflict = f"Pool conflicts since a range overlaps one from IP Pool '{older.item['metadata']['name']}'"
    taken = {address: service for service in services for address in common.addresses(service)}
    # LB IPAM is dormant until there is a pool.
    for service in services if pools or taken else []:
        chosen, reason = _allocate(service, pools, taken)
        taken = {address: owner for address, owner in taken.items() if owner is not service}
        taken |= dict.fromkeys(chosen, service)
        balancer = {"loadBalancer": {"ingress": [{"ip": address} for address in chosen] or None}}
        condition = (
            "cilium.io/IPAMRequestSatisfied",
            str(bool(chosen)),
            reason,
            "" if chosen else reason.replace("_", " "),
        )
        path = f"/api/v1/namespaces/{service['metadata']['namespace']}/services/{service['metadata']['name']}"
        _report(kube, path, service, [condition], **({} if chosen == common.addresses(service) else balancer))
    for pool in pools:
        _report_pool(kube, pool, taken)
