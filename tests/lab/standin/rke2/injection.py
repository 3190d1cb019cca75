"""At each start, RKE2 writes the cluster's settings into the HelmCharts of every manifest, the user's too."""

from __future__ import annotations

import os
from pathlib import Path

import yaml

from support.runtime import Json, log

from . import supervisor
from .config import Config
from .manifests import parse

ANNOTATION = "rke2.cattle.io/inject-cluster-config"
BOOLEANS = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}


def _values(config: Config, ingress: str) -> dict[str, str]:
    cluster, registry = supervisor.critical_settings(config), config.text("system-default-registry")
    pods = cluster["ClusterIPRanges"]
    values = {
        "clusterCIDR": ",".join(pods),
        "clusterCIDRv4": ",".join(cidr for cidr in pods if ":" not in cidr),
        "clusterCIDRv6": ",".join(cidr for cidr in pods if ":" in cidr),
        "clusterDNS": ",".join(cluster["ClusterDNSs"]),
        "clusterDomain": cluster["ClusterDomain"],
        "rke2DataDir": str(config.data),
        "serviceCIDR": ",".join(cluster["ServiceIPRanges"]),
        "systemDefaultIngressClass": ingress,
        "prime.enabled": "false",
        "systemDefaultRegistry": registry,
        "cattle.systemDefaultRegistry": registry,
    }
    return {f"global.{key}": value for key, value in values.items()}


def _is_wanted(item: Json, config: Config) -> bool:
    choices = (item["metadata"].get("annotations", {}).get(ANNOTATION), os.environ.get("RKE2_INJECT_CLUSTER_CONFIG"))
    said = (BOOLEANS[word] for choice in choices if (word := str(choice).lower()) in BOOLEANS)
    return item["kind"] == "HelmChart" and next(said, config.minor < 36)


def _exported(item: Json) -> Json:
    """Only a part of each object is written back."""
    metadata = {key: item["metadata"][key] for key in ("name", "namespace") if item["metadata"].get(key)}
    for field in ("annotations", "labels"):
        pairs = (item["metadata"].get(field) or {}).items()
        if kept := {key: value for key, value in pairs if not key.startswith("kubectl.kubernetes.io/")}:
            metadata[field] = kept
    rest = {key: value for key, value in item.items() if key != "status" and (value or key != "spec")}
    return rest | {"metadata": metadata}


def rewrite(folder: Path, config: Config, ingress: str) -> None:
    """A file that changes is written anew from its objects, and so loses its comments."""
    values = _values(config, ingress)
    for file in (*folder.rglob("*.yaml"), *folder.rglob("*.yml")):
        try:
            items, changed = parse(file.read_bytes()), False
        except (ValueError, AttributeError, yaml.YAMLError) as error:
            log(f"Failed to decode manifest {file}: {error}", "warning")
            continue
        for spec in (item.setdefault("spec", {}) for item in items if _is_wanted(item, config)):
            if differing := {key: value for key, value in values.items() if spec.get("set", {}).get(key, "") != value}:
                spec["set"], changed = spec.get("set", {}) | differing, True
        if changed:
            file.write_text("\n---\n".join(yaml.dump(_exported(item), Dumper=yaml.CSafeDumper) for item in items))
            log(f"Updated manifest {file} to set cluster configuration values")
