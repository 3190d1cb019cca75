"""What the role sunk has to know about GKE, and what GKE has to know about Slurm."""

from __future__ import annotations

import math
from collections.abc import Iterator

from .._base.kube import _quantities
from .._sunk.settings import _profile as _sunk_profile
from .._sunk.settings._types import Platform
from .._sunk.settings._types import Settings as SlurmSettings
from .._sunk.values import _nodes
from ._settings import HYPERDISK_ONLY, Settings, SlurmNeeds
from ._state import Project

POOL_LABEL = _nodes.GKE_POOL_LABEL
HOST_DRIVER_DIR, DRIVER_DIR = "/home/kubernetes/bin/nvidia", _nodes.GKE_DRIVER_DIR
SHARE = "home"
# Besides kube-system.
SYSTEM_NAMESPACES = ("gmp-system", "gke-managed-*")
_STORAGE_CLASS = "premium-rwo"


def filestore_export(project: Project) -> str:
    """Empty until the instance is ready."""
    filestore = project.seen.get("filestore") or {}
    addresses = [address for network in filestore.get("networks", []) for address in network.get("ipAddresses", [])]
    return f"{addresses[0]}:/{filestore['fileShares'][0]['name']}" if addresses else ""


def platform(project: Project) -> Platform:
    settings = project.settings
    defaults = {
        "sunk_kubeconfig": settings.kubeconfig,
        "sunk_context": settings.context,
        "sunk_storage_class": _STORAGE_CLASS,
        "sunk_control_selector": {POOL_LABEL: settings.pools[0].name},
        "sunk_node_groups": [
            {"name": pool.name, "selector": {POOL_LABEL: pool.name}} for pool in settings.compute_pools
        ],
        "sunk_home_nfs": filestore_export(project),
        "sunk_pyxis": True,
        # No firewall rule opens a node port, and a load balancer would put SSH on the internet unasked.
        "sunk_login_service": "ClusterIP",
    }
    return {
        "defaults": defaults,
        "driver_dir": DRIVER_DIR,
        "host_driver_dir": HOST_DRIVER_DIR,
        "own_monitoring": True,
        "cloud_balancer": True,
        "system_namespaces": list(SYSTEM_NAMESPACES),
        "nfs_clients": [project.seen["node_range"]] if "node_range" in project.seen else [],
    }


def needs(settings: Settings, slurm: SlurmSettings) -> SlurmNeeds:
    """From the settings of the role sunk, which hold secrets, the little that the plan uses."""
    own_nfs = not (settings["gke_filestore"] or slurm["sunk_home_nfs"] or slurm["sunk_home_claim"])
    sizes = _sunk_profile.volumes(slurm["sunk_profile"], billed=True)
    sizes["home"] = (slurm["sunk_home_size"] or sizes["home"]) if own_nfs else "0"
    if slurm["sunk_database"]:
        del sizes["mysql"]
    on_ssd = slurm["sunk_storage_class"] in (_STORAGE_CLASS, "standard-rwo")
    return {
        "backend": slurm["sunk_backend"],
        "namespace": slurm["sunk_namespace"],
        "monitoring": slurm["sunk_monitoring"],
        "own_nfs": own_nfs,
        "balancer": slurm["sunk_login_service"] == "LoadBalancer",
        "volumes_gb": sum(math.ceil(_quantities.mib(size) / 1024) for size in sizes.values()) if on_ssd else 0,
    }


def conflicts(settings: Settings, slurm: SlurmSettings) -> Iterator[str]:
    """Where the user's sunk_* variables and the gke_* ones do not fit together."""
    for name, given, ours in (
        ("sunk_kubeconfig", slurm["sunk_kubeconfig"], settings.kubeconfig),
        ("sunk_context", slurm["sunk_context"], settings.context),
    ):
        if given not in (None, ours):
            yield f'{name} is "{given}", which may be another cluster. Remove it: gke.yml uses gke_kubeconfig_path.'
    for name in ("sunk_home_nfs", "sunk_home_claim", "sunk_home_size"):
        if slurm.get(name) and settings["gke_filestore"]:
            yield f"gke_filestore and {name} describe different kinds of /home. Keep one."
    control = settings.pools[0]
    if control.series in HYPERDISK_ONLY and slurm["sunk_storage_class"] == _STORAGE_CLASS:
        yield (
            f"Pool {control.name} holds Slurm's disks, and {control.machine_type} cannot attach {_STORAGE_CLASS}. "
            "Give gke_system_pool an E2 or N2 machine, or name a Hyperdisk class in sunk_storage_class."
        )
