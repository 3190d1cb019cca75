"""All that Slurm, GKE and Flux learn about an RKE2 cluster of the same inventory."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from ...module_utils._base._data import Config, Vars
from .._base import _groups, _spec
from .._base._local_files import LocalFiles
from .._base._variables import Variables, plain
from .._base.kube._access import Access
from .settings import _config_layers, _settings

NAMES = (
    "rke2_cluster_name", "rke2_kubeconfig_path", "rke2_artifacts_dir", "cilium_l2_pools", "cilium_l2_ingress_vip",
    "rke2_config", "rke2_server_config", "rke2_host_config", "rke2_extra_config_keys", "rke2_job",
)  # fmt: skip


@dataclass
class Rke2:
    name: str
    kubeconfig: str  # empty when the controller gets none
    config: Config = field(repr=False)  # a server's
    artifacts_dir: str | None
    problems: list[str]

    def access(self, kubeconfig: str | None, context: str | None) -> Access:
        """For a role's own choice of a file and a context, or none.

        In the file that the role rke2 writes, the current context is the user's, and may be any cluster's.
        """
        path = kubeconfig or self.kubeconfig
        ours = bool(self.kubeconfig) and os.path.realpath(path) == os.path.realpath(self.kubeconfig)
        return {"kubeconfig": path, "context": context or (self.name if ours else None)}


def resolve(variables: Vars, local: LocalFiles) -> Rke2:
    """`variables` holds a server's values of NAMES. What is wrong with its config is the role rke2's to say."""
    found = _spec.resolve(NAMES, variables, {"rke2_artifacts_dir": local.folder})
    config = _config_layers.merge("server", found.values)[0]
    path = _settings.kubeconfig_path(found)
    return Rke2(found["rke2_cluster_name"], path, config, found["rke2_artifacts_dir"], found.problems)


def members(variables: Variables) -> list[str]:
    """The servers and the agents."""
    return [host for group in _groups.names(variables.raw, variables.template) for host in variables.group(group)]


def spokesman(variables: Variables) -> list[str]:
    """The server whose variables speak for the cluster, or none."""
    return sorted(variables.group(_groups.names(variables.raw, variables.template)[0]))[:1]


def identities(variables: Variables, host: str) -> list[str]:
    """What may tell the host's Node: its observed name if this run has one, and else whatever the inventory says."""
    name, *guesses = (
        _groups.of_host(variables.raw, host, key) for key in ("rke2_node_name", "rke2_node_ip", "ansible_host")
    )
    name = _plan(variables).get("nodes", {}).get(host, {}).get("name") or name
    return [plain(each).lower() for each in ([name] if name else [*guesses, host]) if isinstance(each, str)]


def is_job(variables: Variables) -> bool:
    return bool(_spec.resolve(["rke2_job"], variables.read(["rke2_job"], spokesman(variables))[0], {})["rke2_job"])


def gpu_hosts(variables: Variables) -> list[str]:
    """Empty unless this run has read the cluster's inventory."""
    return list(plain(variables.raw.get("__rke2_inventory", {}).get("gpu_hosts", [])))


def has_work(variables: Variables) -> bool:
    """Whether this run has planned changes to the cluster. In check mode, it may then not be there yet."""
    return bool(_plan(variables).get("has_work"))


def changes_charts(variables: Variables) -> bool:
    """Whether this run has planned changes that may bring a StorageClass."""
    plan = _plan(variables)
    return bool(plan.get("manifests") or plan.get("addons", {}).get("charts", {}).get("changes"))


def in_service(variables: Variables, hosts: list[str]) -> list[str]:
    """Those that are not in maintenance."""
    written = {host: plain(_groups.of_host(variables.raw, host, "rke2_maintenance")) for host in hosts}
    names = ("rke2_maintenance",)
    return [host for host in hosts if not _spec.resolve(names, {names[0]: written[host]}, {})[names[0]]]


def _plan(variables: Variables) -> Vars:
    found: Vars = variables.raw.get("__rke2_planned", {}).get("plan", {})
    return found
