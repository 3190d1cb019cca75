"""What RKE2 itself puts into a cluster: CRDs and the packaged charts."""

from __future__ import annotations

import ipaddress

import yaml

from support.crds import ANYTHING, crd
from support.kube import Kube, resource
from support.runtime import SLURM_ROOT, Fatal, Json, write

from .config import Config

CHART_VERSIONS = {
    "1.33": {"rke2-cilium": "1.18.000", "rke2-ingress-nginx": "4.12.404", "rke2-traefik": "34.2.002"},
    "1.34": {"rke2-cilium": "1.18.401", "rke2-ingress-nginx": "4.13.500", "rke2-traefik": "37.4.000"},
}
CNIS = ("canal", "calico", "cilium", "flannel", "multus", "none")


def stage(config: Config) -> None:
    """Overwrites the packaged manifests. Of the CNIs only Cilium has a stand-in."""
    if unknown := set(config.each("cni")) - set(CNIS):
        raise Fatal(f"invalid value provided for --cni flag: {unknown.pop()}")
    versions = CHART_VERSIONS[config.kubernetes_version[:4]] | {"rke2-runtimeclasses": "0.1.000"}
    if SLURM_ROOT.exists():
        versions["rke2-coredns"] = "1.45.008"
    dns = config.text("cluster-dns") or str(ipaddress.ip_network(config.each("service-cidr")[0], strict=False)[10])
    for name, version in versions.items():
        values = {"global.clusterCIDR": config.text("cluster-cidr"), "global.serviceCIDR": config.text("service-cidr")}
        values |= {"global.clusterDNS": dns, "global.clusterDomain": config.text("cluster-domain")}
        spec = {"chart": name, "version": version, "bootstrap": name == "rke2-cilium", "set": values}
        chart = resource("helm.cattle.io/v1", "HelmChart", name, "kube-system", spec=spec)
        write(config.server / "manifests" / f"{name}.yaml", yaml.safe_dump(chart))


def disabled(config: Config) -> set[str]:
    chosen = config.each("cni") + config.each("ingress-controller")
    unused = {f"rke2-{name}" for name in ("cilium", "ingress-nginx", "traefik") if name not in chosen}
    return unused | set(config.each("disable"))


def _helm_crd(kind: str) -> Json:
    policy = {"type": "string", "default": "reinstall"}
    schemaless = ANYTHING | {"properties": {"failurePolicy": policy}}
    definition = crd("helm.cattle.io", kind, f"{kind.lower()}s", ["v1"], "Namespaced", schemaless)
    spec = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    # The lab's releases are older than the policy `retry`.
    spec["properties"]["failurePolicy"]["enum"] = ["abort", "reinstall"]
    return definition


def install_base(kube: Kube) -> None:
    addons = crd("k3s.cattle.io", "Addon", "addons", ["v1"], "Namespaced")
    for item in (addons, _helm_crd("HelmChart"), _helm_crd("HelmChartConfig")):
        kube.apply(item)
    for path in ("k3s.cattle.io/v1/addons", "helm.cattle.io/v1/helmcharts", "helm.cattle.io/v1/helmchartconfigs"):
        kube.get(f"/apis/{path}")
