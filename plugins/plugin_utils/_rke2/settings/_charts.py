"""The one HelmChartConfig of each packaged chart, merged from everything that has a say in it."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from ....module_utils._base import _paths
from ....module_utils._base._data import Config, Object, Values, Vars
from ....module_utils._cilium import _cilium, _l2
from ..._base import _yaml
from ..._base._errors import InvalidValue, closest
from ..._base.kube import _lock_toleration
from ..._base.kube._chart_values import merge
from . import _version
from ._config_layers import packaged_plugin, uses_cilium
from ._version import Version

CILIUM, NGINX, TRAEFIK = "rke2-cilium", "rke2-ingress-nginx", "rke2-traefik"
PACKAGED = (
    CILIUM, NGINX, TRAEFIK, "rke2-traefik-crd", "rke2-gateway-api-crd", "rke2-canal", "rke2-calico", "rke2-calico-crd",
    "rke2-flannel", "rke2-multus", "rke2-coredns", "rke2-metrics-server", "rke2-runtimeclasses",
    "rke2-snapshot-controller", "rke2-snapshot-controller-crd", "rancher-vsphere-cpi", "rancher-vsphere-csi",
    "harvester-cloud-provider", "harvester-csi-driver",
)  # fmt: skip

_OPERATOR_TOLERATES = (
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node-role.kubernetes.io/etcd",
    "node.kubernetes.io/not-ready",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "CriticalAddonsOnly",  # not in the chart's own list; without it, dedicated servers wait for an agent
)


def check(written: dict[str, Any]) -> dict[str, Values]:
    found = {}
    for chart, values in written.items():
        if chart not in PACKAGED:
            match = f"rke2-{chart}" if f"rke2-{chart}" in PACKAGED else closest(str(chart), PACKAGED, cutoff=0.85)
            if match or not str(chart).startswith("rke2-"):
                fix = f'Did you mean "{match}"?' if match else "For a chart of your own, use rke2_charts."
                raise InvalidValue(f'has "{chart}", which is not one of RKE2\'s charts. {fix}')
        values = _yaml.load(values) if isinstance(values, str) else values
        if not isinstance(values, (dict, type(None))):
            raise InvalidValue(f'has "{chart}", whose values are not a map.')
        found[chart] = values or {}
    for key in ("l2announcements", "cni", "operator", "annotations"):
        if not isinstance(found.get(CILIUM, {}).get(key) or {}, dict):
            raise InvalidValue(f'has "{key}" in {CILIUM}, which is not a map. See the chart\'s values.')
    return found


def cilium_problems(values: Vars, config: Config) -> Iterator[str]:
    """Values and settings that would leave the cluster without Services, or L2 without effect."""
    own = values["rke2_chart_values"].get(CILIUM, {})
    l2 = values["cilium_l2_pools"] or values["cilium_l2_ingress_vip"]
    if l2 and not (uses_cilium(config) and config.get("disable-kube-proxy")):
        yield 'cilium_l2_* needs "cni: cilium" and "disable-kube-proxy: true". Remove what overrides them.'
    if l2 and config.get("enable-servicelb"):
        yield '"enable-servicelb" would compete with cilium_l2_pools for every LoadBalancer Service. Remove it.'
    if l2 and str((own.get("l2announcements") or {}).get("enabled", True)).lower() != "true":
        yield f"rke2_chart_values turns l2announcements off in {CILIUM}, which the pools need. Remove that value."
    if uses_cilium(config) and config.get("disable-kube-proxy"):
        for key in ("kubeProxyReplacement", "k8sServiceHost", "k8sServicePort"):
            value = own.get(key, True)
            if not value or (key == "kubeProxyReplacement" and str(value).lower() != "true"):
                yield (
                    f"rke2_chart_values sets {key} to {json.dumps(value)} in {CILIUM}. Without kube-proxy, Cilium "
                    "could then not reach the API or serve Services. Remove that value."
                )


def cilium_in_force(values: Vars, chart_configs: list[Object]) -> Values:
    """The user's values; from the cluster when this run's hosts have none."""
    held = next((values_of(config) for config in chart_configs if config["metadata"]["name"] == CILIUM), {})
    own: Values = values["rke2_chart_values"].get(CILIUM, held)
    return own


def needs_from_host(values: Vars, config: Config) -> tuple[str, ...]:
    """The programs of which the network plugin needs one on each host."""
    if not uses_cilium(config):
        return () if packaged_plugin(config) is None else ("iptables",)
    own = merge(_cilium_values(config, 1), values["rke2_chart_values"].get(CILIUM, {}))
    return ("iptables", "nft") if (own.get("cni") or {}).get("chainingMode", "portmap") == "portmap" else ()


def ingress_chart(config: Config, version: Version, installed: list[str]) -> str | None:
    """The chart of the default ingress class. From 1.36 that is Traefik, unless the cluster already has nginx."""
    default = "traefik" if version.minor >= 36 and (TRAEFIK in installed or NGINX not in installed) else "ingress-nginx"
    chart = f"rke2-{(config.get('ingress-controller') or [default])[0]}"
    return chart if chart in (NGINX, TRAEFIK) and chart not in config.get("disable", []) else None


def _cilium_values(config: Config, node_count: int) -> Values:
    values: Values = {
        "rollOutCiliumPods": True,  # otherwise changed values restart nothing, and only look applied
        "operator": {
            "rollOutPods": True,
            "replicas": min(2, node_count),  # two replicas refuse to share a node
            "tolerations": [{"key": key, "operator": "Exists"} for key in _OPERATOR_TOLERATES]
            + _job_tolerations(config),
        },
    }
    if config.get("disable-kube-proxy"):
        values.update(
            kubeProxyReplacement=True,
            # Every node has the API, or RKE2's proxy to it, on localhost. So no one server is pinned.
            k8sServiceHost="localhost",
            k8sServicePort=6443,
            # Cilium then serves the ingress's host ports itself. The default, portmap, needs the host's iptables.
            cni={"chainingMode": "none"},
            # Idle without a policy. Having it on from the start means that adding pools restarts no agent.
            l2announcements={"enabled": True},
            k8sClientRateLimit={"qps": 50, "burst": 100},  # leases for 250 Services
        )
    families = {":" in cidr for cidr in config.get("cluster-cidr", [])}
    if True in families:
        values["ipv6"] = {"enabled": True}
    if families == {True}:
        values.update(ipv4={"enabled": False}, underlayProtocol="ipv6")
    return values


def _ipv6_routing(config: Config, version: Version) -> Values:
    """Without IPv4, older charts choose native routing, and add no route to the other nodes' pods."""
    if {":" in cidr for cidr in config.get("cluster-cidr", [])} != {True} or _version.has_cilium_1_19(version):
        return {}
    return {"routingMode": "tunnel"} if _version.has_cilium_1_18(version) else {"autoDirectNodeRoutes": True}


def _job_tolerations(config: Config) -> list[Values]:
    """A taint that the Job which installs Cilium may pass must not keep its operator out."""
    for argument in config.get("helm-controller-arg", []):
        name, __, text = str(argument).lstrip("-").partition("=")
        with contextlib.suppress(ValueError):
            if name == "job-tolerations" and isinstance(found := json.loads(text), list):
                return found
    return []


def _vip_values(chart: str, vip: str, version: Version, config: Config) -> Values:
    annotations = {"annotations": {_l2.VIP_ANNOTATION: vip}}
    # ingress-nginx's Service is IPv4, and Traefik's is of the cluster's first family.
    is_ipv6 = chart == TRAEFIK and ":" in (config.get("service-cidr") or [""])[0]
    family = {"ipFamilies": ["IPv6" if ":" in vip else "IPv4"]} if (":" in vip) != is_ipv6 else {}
    if chart == NGINX:
        service = {"enabled": True, **annotations, **family}
        return {"controller": {"service": service, "publishService": {"enabled": True}}}
    # Chart 40 ignores service.type, and chart 39 would render the type twice if given both.
    kind = {"type": "LoadBalancer", **family}
    return {"service": {**({"spec": kind} if _version.has_traefik_chart_40(version) else kind), **annotations}}


def chart_values(
    values: Vars, config: Config, version: Version, node_count: int, installed: list[str], slurm: bool = False
) -> dict[str, Values]:
    """Values for each chart that needs any. The user's are laid on top of ours."""
    ours = (
        {CILIUM: {**_cilium_values(config, node_count), **_ipv6_routing(config, version)}}
        if uses_cilium(config)
        else {}
    )
    ingress = ingress_chart(config, version, installed)
    if values["cilium_l2_ingress_vip"] and ingress:
        ours[ingress] = _vip_values(ingress, values["cilium_l2_ingress_vip"], version, config)
    merged = merge(ours, {chart: own for chart, own in values["rke2_chart_values"].items() if own})
    for chart in (*_lock_toleration.packaged(config, ingress), *merged.keys() & {CILIUM}) if slurm else ():
        merged[chart] = _lock_toleration.tolerating(chart, merged.get(chart, {}))
    if CILIUM in merged:
        # The chart puts this on the DaemonSet, where it shows that the Helm job has delivered these values.
        digest = hashlib.sha256(_yaml.dump(merged[CILIUM]).encode()).hexdigest()[:12]
        merged[CILIUM] = merge(merged[CILIUM], {"annotations": {_cilium.VALUES_ANNOTATION: f"sha256-{digest}"}})
    return merged


def failure_policy(version: Version) -> str:
    """Left out, it is `reinstall`, which answers a failed upgrade by uninstalling the chart."""
    return "retry" if _version.accepts_retry_policy(version) else "abort"


def chart_config(chart: str, values: Values, version: Version) -> dict[str, Any]:
    return {
        "apiVersion": "helm.cattle.io/v1",
        "kind": "HelmChartConfig",
        "metadata": {"name": chart, "namespace": "kube-system", "labels": dict(_paths.OWNER_LABEL)},
        "spec": {
            "failurePolicy": failure_policy(version),
            "valuesContent": _yaml.dump(values),
        },
    }


def values_of(config: dict[str, Any]) -> Values:
    spec = config.get("spec") or {}
    return merge(_yaml.map_as_go_reads(spec.get("valuesContent")), spec.get("values") or {})


def missing_from(wanted: Values, present: Values, prefix: str = "") -> Iterator[str]:
    """The dotted paths of the values in `present` that `wanted` lacks or changes."""
    for key, value in present.items():
        if isinstance(value, dict) and isinstance(wanted.get(key, {}), dict):
            yield from missing_from(wanted.get(key, {}), value, f"{prefix}{key}.")
        elif key not in wanted or _meaning(wanted[key]) != _meaning(value):
            yield f"{prefix}{key}"


def _meaning(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _meaning(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_meaning, value))
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
