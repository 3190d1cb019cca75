"""Comparing manifests, of which RKE2 may have rewritten one or both.

As it starts, RKE2 puts the cluster's settings into each HelmChart under `spec.set`, and writes the whole file anew from
what it parsed. It does so by default up to 1.35, and in any release for a chart that asks for it by an annotation.
"""

from __future__ import annotations

from ....module_utils._base import _paths
from ....module_utils._base._data import Object
from ....module_utils._rke2 import _manifests
from ..._base import _yaml
from ..._base._errors import InvalidValue

ANNOTATION = "rke2.cattle.io/inject-cluster-config"
_INJECTED = frozenset(
    f"global.{key}"
    for key in (
        "cattle.systemDefaultRegistry", "clusterCIDR", "clusterCIDRv4", "clusterCIDRv6", "clusterDNS", "clusterDomain",
        "prime.enabled", "rke2DataDir", "serviceCIDR", "systemDefaultIngressClass", "systemDefaultRegistry",
    )
)  # fmt: skip


def same(one: str, other: str) -> bool:
    """Whether one file would do for the other. Two that are as we wrote them must be equal to the letter."""
    if one == other or (one.startswith(_paths.MARKER) and other.startswith(_paths.MARKER)):
        return one == other
    try:
        return objects(one) == objects(other)
    except (InvalidValue, AttributeError, TypeError):  # edited by hand into something else
        return False


def objects(text: str) -> list[Object]:
    """What survives the rewriting, less what it adds."""
    documents = _yaml.load_as_go_does(text)
    listed = [item for each in documents for item in each.get("items", [each])]
    return [_kept(item) for item in listed]


def _kept(item: Object) -> Object:
    given, spec = item.get("metadata") or {}, item.get("spec")
    metadata = {key: given.get(key) or None for key in ("name", "namespace")}
    for field in ("annotations", "labels"):
        pairs = (given.get(field) or {}).items()
        metadata[field] = {key: value for key, value in pairs if not key.startswith("kubectl.kubernetes.io/")}
    if item.get("kind") == "HelmChart":
        own = {key: value for key, value in ((spec or {}).get("set") or {}).items() if key not in _INJECTED}
        spec = {**(spec or {}), "set": own}
    return {**item, "metadata": metadata, "spec": spec or None, "status": None}


def can_differ(files: dict[str, str]) -> bool:
    """Whether the servers' copies of these may come to differ."""
    return any(_manifests.may_be_rewritten(name, text) and not _opts_out(text) for name, text in files.items())


def _opts_out(text: str) -> bool:
    try:
        charts = [item for item in objects(text) if item.get("kind") == "HelmChart"]
    except (InvalidValue, AttributeError, TypeError):
        return False
    return all(chart["metadata"]["annotations"].get(ANNOTATION) == "false" for chart in charts)
