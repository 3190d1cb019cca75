"""What Slurm adds to the steps of an RKE2 host."""

from __future__ import annotations

from .....module_utils._base._data import Config
from .....module_utils._slurm._drain import Limits
from .....module_utils._slurm._slurm import GROUP_LABEL
from ...._base.kube import _lock_toleration
from ...settings import _version
from .._state import Cluster, Findings, Host

_KEY, _RUNTIME = "helm-controller-arg", "default-runtime"


def is_installed(cluster: Cluster) -> bool:
    return any(GROUP_LABEL in node["labels"] for node in cluster.nodes.values())


def drain(cluster: Cluster, node: str) -> Limits | None:
    """By the Node's label, which outlives the host's place in the inventory. With no API, by that place."""
    slurm = cluster.inventory.slurm
    if cluster.api:
        runs_jobs = GROUP_LABEL in cluster.labels(node)
    else:
        runs_jobs = any(host.node_name == node and name in slurm.hosts for name, host in cluster.hosts.items())
    return {"timeout": slurm.drain_timeout, "kill_jobs": slurm.kill_jobs} if runs_jobs else None


def interruptions(cluster: Cluster, node: str) -> str:
    """What Slurm's users notice of a drain of this node. Empty for nothing."""
    effects = cluster.api["slurm_effects"].get(node) if cluster.api else None
    return (
        f"Slurm's own pods leave the node in its drain. Until they run again: {'; '.join(effects)}." if effects else ""
    )


def config_keys(host: Host, cluster: Cluster, version: _version.Version, findings: Findings) -> Config:
    """What SUNK needs of RKE2's config. Slinky needs nothing."""
    if not cluster.inventory.slurm.locks:
        return {}
    return {**_runtime(host, cluster), **(_helm_jobs(host, version, findings) if host.role == "server" else {})}


def _runtime(host: Host, cluster: Cluster) -> Config:
    """SUNK's charts take no runtime class. RKE2 does not start with a default that it cannot find."""
    users_own = _RUNTIME in host.wanted.config or _RUNTIME in host.wanted.removed_keys
    found = "nvidia" in host.runtimes or (not host.foreign and host.disk_config.get(_RUNTIME) == "nvidia")
    needed = host.name in cluster.inventory.slurm.hosts and host.name in cluster.inventory.gpu_hosts
    return {_RUNTIME: "nvidia"} if needed and found and not users_own else {}


def _helm_jobs(server: Host, version: _version.Version, findings: Findings) -> Config:
    """The key that lets RKE2's own Helm Jobs run on a locked node. The user's own list of tolerations stands."""
    given = server.wanted.config.get(_KEY, [])
    if not _version.accepts_helm_controller_args(version):
        findings.note(
            server,
            f"The Helm Jobs of {version} cannot tolerate SUNK's lock, so RKE2's charts change only while some node "
            "runs no job. Newer releases can.",
        )
        return {}
    return (
        {} if any(arg.startswith("job-tolerations") for arg in given) else {_KEY: [*given, _lock_toleration.HELM_JOBS]}
    )
