"""What RKE2 itself puts into a cluster: CRDs and the packaged charts."""

from __future__ import annotations

import base64
import shutil
import tempfile
import time
from pathlib import Path

import yaml

from support import charts
from support.crds import ANYTHING, crd
from support.kube import Kube, resource
from support.runtime import SLURM_ROOT, Fatal, Json, retry, spawn, write

from . import injection
from .config import Config

CNIS = ("canal", "calico", "cilium", "flannel", "multus", "none")
INGRESSES = ("ingress-nginx", "traefik")


def _helm_chart(name: str, version: str, config: Config) -> Json:
    described = {"apiVersion": "v2", "name": name, "version": version, "appVersion": config.facts["cilium"]}
    spec = {"forceConflicts": True, "failurePolicy": "retry"} if config.facts["retry"] else {}
    spec["bootstrap"] = name in ("rke2-cilium", "rke2-coredns")
    spec["chartContent"] = base64.b64encode(charts.pack(name, described)).decode()
    chart = resource("helm.cattle.io/v1", "HelmChart", name, "kube-system", spec=spec)
    url = f"https://rke2-charts.invalid/assets/{name}/{name}-{version}.tgz"
    chart["metadata"]["annotations"] = {"helm.cattle.io/chart-url": url, injection.ANNOTATION: "true"}
    return chart


def _stage(config: Config) -> None:
    """Unpacks the release's charts beside its programs. Of the CNIs only Cilium has a stand-in."""
    for name, version in (config.facts["charts"] | {"runtimeclasses": "0.1.000"}).items():
        if name != "coredns" or SLURM_ROOT.exists():
            chart = _helm_chart(f"rke2-{name}", version, config)
            write(config.unpacked / "charts" / f"rke2-{name}.yaml", yaml.dump(chart, Dumper=yaml.CSafeDumper))


def _place(config: Config, ingresses: list[str]) -> None:
    manifests = config.server / "manifests"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(config.unpacked / "charts", Path(scratch, "charts")))
        for name in set(INGRESSES) - set(ingresses) if config.minor >= 36 else ():
            write(folder / f"rke2-{name}.yaml", "# disabled by configuration\n")
        injection.rewrite(folder, config, ingresses[0])
        for file in folder.iterdir():
            write(manifests / file.name, file.read_bytes())
    injection.rewrite(manifests, config, ingresses[0])


def _place_once_the_api_answers(config: Config, kube: Kube) -> None:
    """The ingress stays the one that the deployed charts were told of."""
    deployed = retry(lambda: kube.get("/apis/helm.cattle.io/v1/helmcharts"), "Reading deployed HelmCharts")["items"]
    told = (chart["spec"].get("set", {}).get("global.systemDefaultIngressClass") for chart in deployed)
    # Upstream races with the first scan of the manifests. The stand-in always loses.
    time.sleep(10)
    _place(config, [next(filter(None, told), "traefik")])


def place(config: Config, kube: Kube) -> None:
    """Overwrites the packaged manifests: before the API is up, or from 1.36 some time after."""
    if unknown := set(config.each("cni")) - set(CNIS):
        raise Fatal(f"invalid value provided for --cni flag: {unknown.pop()}")
    _stage(config)
    if config.minor >= 36 and "ingress-controller" not in config.values:
        spawn(_place_once_the_api_answers, config, kube)
    else:
        _place(config, config.each("ingress-controller"))


def _helm_crd(kind: str, config: Config) -> Json:
    policy = {"type": "string", "default": "reinstall"}
    schemaless = ANYTHING | {"properties": {"failurePolicy": policy}}
    definition = crd("helm.cattle.io", kind, f"{kind.lower()}s", ["v1"], "Namespaced", schemaless)
    spec = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["properties"]["failurePolicy"]["enum"] = ["abort", "reinstall", *(["retry"] if config.facts["retry"] else [])]
    return definition


def install_base(kube: Kube, config: Config) -> None:
    addons = crd("k3s.cattle.io", "Addon", "addons", ["v1"], "Namespaced")
    for item in (addons, _helm_crd("HelmChart", config), _helm_crd("HelmChartConfig", config)):
        kube.apply(item)
    for path in ("k3s.cattle.io/v1/addons", "helm.cattle.io/v1/helmcharts", "helm.cattle.io/v1/helmchartconfigs"):
        kube.get(f"/apis/{path}")
