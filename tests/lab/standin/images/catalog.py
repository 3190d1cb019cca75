"""Upstream's images that have a stand-in, and the entry point of each."""

from __future__ import annotations

IDLE = ["sleep", "inf"]
SLINKY, SLURM_TAG = "ghcr.io/slinkyproject", "26.05-ubuntu26.04"


def _python(module: str, *args: str) -> list[str]:
    return ["/usr/lib/lab/bin/python3", "/opt/lab/code/standin/launch.py", module, *args]


ENTRY_POINTS = {
    "docker.io/rancher/hardened-coredns:lab": _python("addons.coredns"),
    "docker.io/rancher/hardened-cluster-autoscaler:lab": IDLE,
    "docker.io/rancher/local-path-provisioner:v0.0.37": _python("addons.local_path"),
    "docker.io/itsthenetwork/nfs-server-alpine:12": _python("addons.nfs", "serve"),
    "docker.io/openebs/nfs-server-alpine:0.11.0": _python("addons.nfs", "serve", "openebs"),
    # Only for pods that bring their own command.
    "docker.io/osixia/openldap:1.5.0": ["false"],
    "quay.io/jetstack/cert-manager-controller:v1.21.1": _python("addons.cert_manager", "issue"),
    "quay.io/jetstack/cert-manager-cainjector:v1.21.1": _python("addons.cert_manager", "inject"),
    "quay.io/jetstack/cert-manager-webhook:v1.21.1": IDLE,
    "quay.io/jetstack/cert-manager-startupapicheck:v1.21.1": ["true"],
    "ghcr.io/cybozu-go/moco:0.36.0": _python("addons.moco"),
    "ghcr.io/cybozu-go/moco/mysql:8.4.8": _python("addons.mysql"),
    "ghcr.io/cybozu-go/moco/fluent-bit:5.0.2.1": IDLE,
    "nvcr.io/nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless": _python("addons.dcgm"),
    "quay.io/prometheus-operator/prometheus-operator:lab": IDLE,
    "quay.io/prometheus/prometheus:lab": IDLE,
    "quay.io/prometheus/alertmanager:lab": IDLE,
    "quay.io/prometheus/node-exporter:lab": IDLE,
    "registry.k8s.io/kube-state-metrics/kube-state-metrics:lab": IDLE,
    "docker.io/grafana/grafana:lab": IDLE,
    f"{SLINKY}/slurm-operator:1.2.1": _python("slurm.operator"),
    f"{SLINKY}/slurm-operator-webhook:1.2.1": _python("slurm.validation"),
    f"{SLINKY}/slurmrestd:{SLURM_TAG}": IDLE,
    **{
        f"{SLINKY}/{name}:{SLURM_TAG}": _python("slurm.daemons", name.removesuffix("-pyxis"))
        for name in ("slurmctld", "slurmdbd", "slurmd", "slurmd-pyxis", "login", "login-pyxis")
    },
    "coreweave.invalid/sunk:lab": _python("sunk.main"),
    **{
        f"ghcr.io/coreweave/slurm-containers/{name}:v25.05.3-coreweave.{build}-ubuntu22.04": _python("sunk.main")
        for name in ("controller", "controller-extras")
        for build in (5, 6)
    },
}
BUSYBOXES = [
    f"docker.io/library/{name}" for name in ("busybox:latest", "busybox:1.36", "busybox:1.37", "alpine:latest")
]
