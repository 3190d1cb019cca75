"""Load balancer pools: the user's entries, and the Cilium objects for them."""

from __future__ import annotations

import ipaddress
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...module_utils._base import _paths
from ...module_utils._cilium import _l2
from .._base import _yaml
from .._base._errors import InvalidValue, suggestion
from .._base.kube import _labels

DEFAULT_POOL, INGRESS_POOL, POLICY = "kubemesh", "kubemesh-ingress", "kubemesh"
_FORMS = "Write a CIDR, first-last or one address, such as 203.0.113.200-203.0.113.220."
_KEYS = ("name", "addresses", "selector")


class Span(NamedTuple):
    """A run of addresses, with the text that it came from."""

    text: str
    family: int
    first: int
    last: int

    def overlaps(self, other: Span) -> bool:
        return self.family == other.family and self.first <= other.last and other.first <= self.last


def span(written: Any) -> Span:
    text = re.sub(r"\s*[-\u2013]\s*", "-", str(written).strip())
    try:
        if "/" in text:
            network = ipaddress.ip_network(text, strict=False)
            if ipaddress.ip_interface(text).ip != network[0]:
                raise InvalidValue(f'has "{text}", which does not start its network. Did you mean "{network}"?')
            return Span(str(network), network.version, int(network[0]), int(network[-1]))
        ends = [ipaddress.ip_address(end) for end in text.split("-", 1)]
    except ValueError:
        raise InvalidValue(f'has "{written}", which is not an address range. {_FORMS}') from None
    if ends[0].version != ends[-1].version or int(ends[0]) > int(ends[-1]):
        raise InvalidValue(f'has "{written}", which does not run upwards within one address family. {_FORMS}')
    return Span("-".join(map(str, ends)), ends[0].version, int(ends[0]), int(ends[-1]))


def parse(entries: list[Any]) -> list[dict[str, Any]]:
    """Pools with `name`, `addresses` and `selector`. Plain entries share one pool, so their order means nothing."""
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


def _named(entry: dict[str, Any]) -> dict[str, Any]:
    for key in entry.keys() - set(_KEYS):
        raise InvalidValue(f'has a pool with "{key}". {suggestion(str(key), _KEYS, "Use: " + ", ".join(_KEYS) + ".")}')
    name, addresses = str(entry.get("name", "")), entry.get("addresses")
    if not _labels.is_dns_name(name) or not addresses:
        raise InvalidValue(
            f"has the pool {entry}. Give it addresses, and a name of lower-case letters, digits and '-'."
        )
    listed = addresses if isinstance(addresses, list) else str(addresses).split(",")
    return {"name": name, "addresses": _sorted(listed), "selector": _selector(entry.get("selector"))}


def _selector(written: Any) -> dict[str, Any] | None:
    if not written:
        return None
    if not isinstance(written, dict) or not written.keys() <= {"matchLabels", "matchExpressions"}:
        return {"matchLabels": _labels.label_map(written)}
    for expression in written.get("matchExpressions", []):
        if not isinstance(expression, dict) or expression.get("operator") not in (
            "In",
            "NotIn",
            "Exists",
            "DoesNotExist",
        ):
            raise InvalidValue(f"has the selector {expression}. Its operator is In, NotIn, Exists or DoesNotExist.")
    return {key: _labels.label_map(value) if key == "matchLabels" else value for key, value in written.items()}


def spans(pools: list[dict[str, Any]]) -> Iterator[Span]:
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


def holding(values: dict[str, Any], address: Span) -> str | None:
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


def objects(values: dict[str, Any], versions: dict[str, str]) -> list[dict[str, Any]]:
    pools, vip = list(values["cilium_l2_pools"]), values["cilium_l2_ingress_vip"]
    if vip and not any(item.overlaps(span(vip)) for item in spans(pools)):
        selector = {"matchLabels": {"io.kubernetes.service.namespace": "kube-system"}}
        pools.append({"name": INGRESS_POOL, "addresses": [vip], "selector": selector})
    if not pools:
        return []
    policy: dict[str, Any] = {"loadBalancerIPs": True}
    if values["cilium_l2_interfaces"]:
        policy["interfaces"] = values["cilium_l2_interfaces"]
    found = [_object(versions[_l2.POLICIES], "CiliumL2AnnouncementPolicy", POLICY, policy)]
    for pool in pools:
        spec: dict[str, Any] = {"blocks": list(map(_block, pool["addresses"]))}
        if pool["selector"]:
            spec["serviceSelector"] = pool["selector"]
        found.append(_object(versions[_l2.POOLS], "CiliumLoadBalancerIPPool", pool["name"], spec))
    return found


def staged(values: dict[str, Any], versions: dict[str, str]) -> dict[str, Any]:
    """The objects, and the text of the staged file; empty when there is nothing to stage."""
    wanted = objects(values, versions)
    return {"objects": wanted, "text": _paths.HEADER + _yaml.dump(*wanted) if wanted else ""}


def _block(text: str) -> dict[str, str]:
    ends = text.split("-")
    return {"cidr": text} if "/" in text else {"start": ends[0], "stop": ends[-1]}


def _object(api: str, kind: str, name: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, "labels": dict(_paths.OWNER_LABEL)},
        "spec": spec,
    }
