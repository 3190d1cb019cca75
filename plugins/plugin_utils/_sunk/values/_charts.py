"""Every chart that Slurm may need: where it comes from, where it goes, and the values of the dependencies."""

from __future__ import annotations

import hmac
from dataclasses import dataclass, replace

from ....module_utils._base._data import Object
from ..._base.kube import _lock_toleration
from ..._monitoring import _monitoring
from ..settings._types import Settings
from . import _directory, _nodes
from ._design import Design, image_parts

LOCAL_PATH, DEVICE_PLUGIN = "local-path", "device-plugin"
AUTHENTIK_SECRET = "authentik-passwords"
_SLINKY = "oci://ghcr.io/slinkyproject/charts"


@dataclass(frozen=True)
class Chart:
    name: str
    source: str
    version: str
    release: str
    namespace: str
    # The pod standard that its namespace needs.
    level: str = "privileged"


_DEPENDENCIES = {
    LOCAL_PATH: Chart(
        "local-path-provisioner",
        "oci://ghcr.io/rancher/local-path-provisioner/charts",
        "0.0.37",
        "local-path",
        "local-path-storage",
    ),
    "cert-manager": Chart(
        "cert-manager", "https://charts.jetstack.io", "v1.21.1", "cert-manager", "cert-manager", "restricted"
    ),
    "moco": Chart("moco", "https://cybozu-go.github.io/moco", "0.26.0", "moco", "moco-system", "baseline"),
    **{
        key: Chart(chart.name, chart.repository, chart.version, chart.release, _monitoring.NAMESPACE)
        for key, chart in (("prometheus", _monitoring.STACK), ("dcgm", _monitoring.DCGM))
    },
    "gcm": Chart("gcm", "oci://ghcr.io/facebookresearch/charts", "", "gcm", "kube-system"),
    DEVICE_PLUGIN: Chart(
        "nvidia-device-plugin", "https://nvidia.github.io/k8s-device-plugin", "0.20.0", "kubemesh-gpus", "kube-system"
    ),
    "authentik": Chart("authentik", "https://charts.goauthentik.io", "2026.8.0", "authentik", "authentik", "baseline"),
}
BACKEND = ("operator-crds", "operator", "slurm")


def catalogue(settings: Settings) -> dict[str, Chart]:
    """By key. A version here is the one that a new cluster gets, unless `asked_version` gives another."""
    namespace, repository = settings["sunk_namespace"], settings["sunk_chart_repo"] or ""
    if settings["sunk_backend"] == "sunk":
        own = {
            "operator": Chart("sunk", repository, "", "sunk", "sunk", "baseline"),
            "slurm": Chart("slurm", repository, "", "slurm", namespace),
        }
    else:
        own = {
            key: Chart(f"slurm-{key}", _SLINKY, "1.2.1", f"slurm-{key}", "slinky", "baseline") for key in BACKEND[:2]
        }
        own["slurm"] = Chart("slurm", _SLINKY, "1.2.1", "slurm", namespace)
    return {
        key: replace(
            chart,
            source=settings["sunk_chart_mirror"] or chart.source,
            version=asked_version(settings, key) or chart.version,
        )
        for key, chart in {**_DEPENDENCIES, **own}.items()
    }


def asked_version(settings: Settings, key: str) -> str | None:
    version: str | None = settings["sunk_chart_version"] if key in BACKEND else settings["sunk_chart_versions"].get(key)
    return version


def local_path(design: Design) -> Object:
    return {
        **design.control,
        "storageClass": {"name": LOCAL_PATH},
        "helperImage": image_parts(design.settings["sunk_images"]["busybox"]),
        # The helper runs wherever a volume is to be made or removed.
        "configmap": {"helperPod": {"tolerations": [{"operator": "Exists"}]}},
    }


def cert_manager(design: Design) -> Object:
    # Its check would only hold up the install: whatever needs the webhook is retried.
    check = {**design.control, "enabled": False}
    return {
        **design.control,
        "crds": {"enabled": True},
        "webhook": design.control,
        "cainjector": design.control,
        "startupapicheck": check,
    }


def moco(design: Design) -> Object:
    return {**design.control, "replicaCount": 2 if design.settings["sunk_profile"] == "production" else 1}


def gpu_placement(design: Design) -> Object:
    nodes = [node for group in design.gpu_groups for node in group.nodes]
    affinity = _nodes.required(*(group.selector for group in design.gpu_groups))
    return {"affinity": affinity, "tolerations": _nodes.tolerations(nodes)}


def gcm(design: Design) -> Object:
    placed = gpu_placement(design)
    checks = {
        **placed,
        "enabled": True,
        "cluster": design.settings["sunk_cluster_name"],
        "gpuCount": min(node.gpus for group in design.gpu_groups for node in group.nodes),
        "prometheus": {"port": 20357},
        "tolerations": _lock_toleration.with_lock([{"key": _nodes.GPU, "operator": "Exists"}, *placed["tolerations"]]),
    }
    return {"monitoring": {"enabled": False}, "healthChecks": checks}


def device_plugin(runtime_class: str) -> Object:
    """With feature discovery, which finds the GPU nodes and labels each with its cards."""
    anywhere = {"tolerations": [{"operator": "Exists"}]}
    locked = {"tolerations": _lock_toleration.with_lock([])}
    return {
        **anywhere,
        **({"runtimeClassName": runtime_class} if runtime_class else {}),
        "gfd": {"enabled": True},
        "nfd": {"worker": anywhere, "master": locked, "gc": locked},
    }


def authentik(design: Design) -> Object:
    placed = {"tolerations": design.control["tolerations"], "nodeSelector": design.settings["sunk_control_selector"]}
    keys = {"adminPasswordKey": "POSTGRES_PASSWORD", "userPasswordKey": "AUTHENTIK_POSTGRESQL__PASSWORD"}
    return {
        "global": {**placed, "envFrom": [{"secretRef": {"name": AUTHENTIK_SECRET}}]},
        "postgresql": {
            "enabled": True,
            "auth": {"existingSecret": AUTHENTIK_SECRET, "secretKeys": keys},
            "primary": {**placed, "persistence": {"storageClass": design.storage_class}},
        },
    }


def authentik_secret(design: Design, seed: str) -> Object:
    """Made once. `seed` is random."""
    names = (
        "AUTHENTIK_SECRET_KEY",
        "AUTHENTIK_BOOTSTRAP_PASSWORD",
        "AUTHENTIK_POSTGRESQL__PASSWORD",
        "POSTGRES_PASSWORD",
    )
    secret = _directory.secret(
        design, AUTHENTIK_SECRET, {name: hmac.digest(seed.encode(), name.encode(), "sha256").hex() for name in names}
    )
    secret["metadata"]["namespace"] = _DEPENDENCIES["authentik"].namespace
    return secret
