"""Load balancer pools: the user's entries, and the Cilium objects for them."""

from __future__ import annotations

import ipaddress
import itertools
import re
from collections.abc import Iterator
from typing import Any, TypedDict

from ...module_utils._base import _paths
from ...module_utils._base._data import Object, Vars
from ...module_utils._cilium import _l2
from .._base import _yaml
from .._base._addresses import Span, span
from .._base._errors import InvalidValue, suggestion
from .._base.kube import _labels

DEFAULT_POOL, INGRESS_POOL, POLICY = "kubemesh", "kubemesh-ingress", "kubemesh"

_KEYS = ("name", "addresses", "selector")


class Pool(TypedDict):
    name: str
    addresses: list[str]
    selector: Object | None


class L2Values(TypedDict):
    cilium_l2_pools: list[Pool]
    cilium_l2_interfaces: list[str]
    cilium_l2_ingress_vip: str | None


class Staged(TypedDict):
    objects: list[Object]
    text: str  # of the file on the servers; empty when there is nothing to stage


def parse(entries: list[Any]) -> list[Pool]:
    """Plain entries share one pool, so their order means nothing."""
    plain = [entry for entry in entries if not isinstance(entry, dict)]
    pools = [_named(entry) for entry in entries if isinstance(entry, dict)]
    if plain:
        pools.append({"name": DEFAULT_POOL, "addresses": _sorted(plain), "selector": None})
    names = [pool["name"] for pool in pools]
    for name in names:
        if names.count(name) > 1 or name == INGRESS_POOL:
            raise InvalidValue(f'has the pool name "{name}", which is taken. Choose another.')
    for one, other in itertools.combinations(spans(pools), 2):
        if one.overlaps(other):
            raise InvalidValue(f'has "{one.text}" and "{other.text}", which overlap. List each address once.')
    return sorted(pools, key=lambda pool: str(pool["name"]))


def _sorted(written: list[Any]) -> list[str]:
    return [item.text for item in sorted(map(span, written), key=lambda item: item[1:])]


def _named(entry: Vars) -> Pool:
    for key in entry.keys() - set(_KEYS):
        raise InvalidValue(f'has a pool with "{key}". {suggestion(str(key), _KEYS, "Use: " + ", ".join(_KEYS) + ".")}')
    name, addresses = str(entry.get("name", "")), entry.get("addresses")
    if not _labels.is_dns_name(name) or not addresses:
        raise InvalidValue(
            f"has the pool {entry}. Give it addresses, and a name of lower-case letters, digits and '-'."
        )
    listed = addresses if isinstance(addresses, list) else str(addresses).split(",")
    return {"name": name, "addresses": _sorted(listed), "selector": _selector(entry.get("selector"))}


def _selector(written: Any) -> Object | None:
    if not written:
        return None
    if not isinstance(written, dict) or not written.keys() <= {"matchLabels", "matchExpressions"}:
        return {"matchLabels": _labels.label_map(written)}
    written = {key: value for key, value in written.items() if value}
    expressions = written.get("matchExpressions", [])
    for expression in expressions if isinstance(expressions, list) else [None]:
        if not isinstance(expression, dict) or expression.get("operator") not in (
            "In",
            "NotIn",
            "Exists",
            "DoesNotExist",
        ):
            raise InvalidValue(f"has the selector {expression}. Its operator is In, NotIn, Exists or DoesNotExist.")
    return {key: _labels.label_map(value) if key == "matchLabels" else value for key, value in written.items()} or None


def spans(pools: list[Pool]) -> Iterator[Span]:
    return (span(text) for pool in pools for text in pool["addresses"])


def interface_patterns(written: list[Any]) -> list[str]:
    for pattern in map(str, written):
        try:
            re.compile(pattern)
        except re.error as error:
            raise InvalidValue(
                f'has "{pattern}", which is no regular expression ({error}). Write one like ^eth.'
            ) from None
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            raise InvalidValue(f'has "{pattern}". Cilium has no look-around or back-references: list the names.')
    return list(map(str, written))


def holding(values: L2Values, address: Span) -> str | None:
    """The variable and entry that cover this address or range, for a message."""
    vip = values["cilium_l2_ingress_vip"]
    if vip and span(vip).overlaps(address):
        return f'cilium_l2_ingress_vip "{vip}"'
    covering = (item.text for item in spans(values["cilium_l2_pools"]) if item.overlaps(address))
    return next((f'cilium_l2_pools entry "{text}"' for text in covering), None)


def node_address_refusal(holder: str, address: str) -> str:
    return (
        f"{holder} holds this node's address {address}. Cilium would answer for it and can cut off SSH and the API. "
        "Use addresses that no host has. To keep DNS on a node's address, set no VIP: the ingress already listens "
        "on ports 80 and 443 of every node."
    )


def without_vip(values: L2Values, present: list[Object]) -> list[Pool]:
    """The pools less the ingress address, which then gets one of its own, so that no other Service can take it.

    A range that the cluster has whole stays so. Cilium would allocate anew for every Service in a range that changes.
    """
    vip, found = values["cilium_l2_ingress_vip"], []
    blocks = {
        item["metadata"]["name"]: item.get("spec", {}).get("blocks") or [] for item in present if "Pool" in item["kind"]
    }
    for pool in values["cilium_l2_pools"]:
        whole = [] if pool["selector"] else blocks.get(pool["name"], [])
        parts = [
            part for text in pool["addresses"] for part in ([text] if _block(text) in whole else _around(text, vip))
        ]
        found += [Pool(name=pool["name"], addresses=parts, selector=pool["selector"])] if parts else []
    return found


def _around(text: str, vip: str | None) -> list[str]:
    whole = span(text)
    if not vip or not whole.overlaps(own := span(vip)):
        return [text]
    kind = type(ipaddress.ip_address(vip))
    sides = ((whole.first, own.first - 1), (own.last + 1, whole.last))
    return [f"{kind(first)}-{kind(last)}" for first, last in sides if first <= last]


def objects(values: L2Values, versions: dict[str, str]) -> list[Object]:
    pools, vip = list(values["cilium_l2_pools"]), values["cilium_l2_ingress_vip"]
    if vip and not any(item.overlaps(span(vip)) for item in spans(pools)):
        selector = {"matchLabels": {"io.kubernetes.service.namespace": "kube-system"}}
        pools.append({"name": INGRESS_POOL, "addresses": [vip], "selector": selector})
    if not pools:
        return []
    policy: Object = {"loadBalancerIPs": True}
    if values["cilium_l2_interfaces"]:
        policy["interfaces"] = values["cilium_l2_interfaces"]
    found = [_object(versions[_l2.POLICIES], "CiliumL2AnnouncementPolicy", POLICY, policy)]
    for pool in pools:
        spec: Object = {"blocks": list(map(_block, pool["addresses"]))}
        if pool["selector"]:
            spec["serviceSelector"] = pool["selector"]
        found.append(_object(versions[_l2.POOLS], "CiliumLoadBalancerIPPool", pool["name"], spec))
    return found


def staged(values: L2Values, versions: dict[str, str]) -> Staged:
    wanted = objects(values, versions)
    return {"objects": wanted, "text": _paths.HEADER + _yaml.dump(*wanted) if wanted else ""}


def _block(text: str) -> dict[str, str]:
    ends = text.split("-")
    return {"cidr": text} if "/" in text else {"start": ends[0], "stop": ends[-1]}


def _object(api: str, kind: str, name: str, spec: Object) -> Object:
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, "labels": dict(_paths.OWNER_LABEL)},
        "spec": spec,
    }
