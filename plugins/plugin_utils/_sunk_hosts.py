"""What Slurm adds to the steps of an RKE2 host."""

from __future__ import annotations

from typing import Any

from ..module_utils._slurm import GROUP_LABEL
from . import _sunk_lock, _version
from ._config_layers import Config
from ._state import Cluster, Findings, Host

_KEY = "helm-controller-arg"


def is_installed(cluster: Cluster) -> bool:
    return any(GROUP_LABEL in node["labels"] for node in cluster.nodes.values())


def drain(cluster: Cluster, node: str) -> dict[str, Any]:
    """By the Node's label, which outlives the host's place in the inventory. With no API, by that place."""
    slurm = cluster.inventory.slurm
    if cluster.api:
        runs_jobs = GROUP_LABEL in cluster.nodes.get(node, {}).get("labels", {})
    else:
        runs_jobs = any(host.node_name == node and name in slurm.hosts for name, host in cluster.hosts.items())
    return {"timeout": slurm.drain_timeout, "kill_jobs": slurm.kill_jobs} if runs_jobs else {}


def helm_jobs(server: Host, config: Config, version: _version.Version, findings: Findings) -> Config:
    """The key that lets RKE2's own Helm Jobs run on a locked node. The user's own list of tolerations stands."""
    given = config.get(_KEY, [])
    if not _version.accepts_helm_controller_args(version):
        findings.note(
            server,
            f"The Helm Jobs of {version} cannot tolerate SUNK's lock, so RKE2's charts change only while some node "
            "runs no job. Newer releases can.",
        )
        return {}
    return {} if any(arg.startswith("job-tolerations") for arg in given) else {_KEY: [*given, _sunk_lock.HELM_JOBS]}
