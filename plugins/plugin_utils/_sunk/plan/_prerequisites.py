"""What Slurm needs of the nodes and of the cluster, and what it does to their security."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base._controller_tools import parse_version
from ..._base._errors import some, suggestion
from ..values import _conf
from ..values._charts import LOCAL_PATH
from ..values._design import Design, home_class
from ..values._nodes import Node
from . import _releases
from ._observe import Observed
from ._releases import Wanted

_OLDEST_DRIVER = 535
_DRIVER_LABELS = ("nvidia.com/cuda.driver-version.major", "nvidia.com/cuda.driver.major")
_SELINUX = re.compile(r'"--selinux"(?!,"false")|"RKE2_SELINUX":"true"')


def _compute(design: Design) -> list[Node]:
    return [node for group in design.groups for node in group.nodes]


def problems(design: Design, seen: Observed, releases: dict[str, Wanted]) -> Iterator[str]:
    yield from _names(design, seen)
    # A node on which Slurm has worked is not asked again.
    unproven = [node.name for node in _compute(design) if not node.group or seen.record.get("unfinished")]
    if _releases.backend_of(design).needs_cgroup_v2(releases["slurm"].values) and (
        old := seen.with_cgroup_v1(unproven)
    ):
        yield (
            f"{some(old)}: the host has cgroup v1, on which slurmd does not start. Boot it with the kernel argument "
            "systemd.unified_cgroup_hierarchy=1. Or set sunk_cgroups to false, which lets a job use its whole node."
        )
    settings, classes = design.settings, (design.storage_class, home_class(design.storage))
    labelled = [
        n.name
        for n in seen.nodes
        if any(_SELINUX.search(n.annotations.get(f"rke2.io/node-{key}", "")) for key in ("args", "env"))
    ]
    if labelled and LOCAL_PATH in classes and "storage" not in seen.record and not settings["sunk_storage_class"]:
        yield (
            f"{some(labelled)}: RKE2 runs with SELinux, under which local-path cannot make its folders. Install a "
            f"StorageClass, and name it in sunk_storage_class. Where SELinux does not enforce, name {LOCAL_PATH} there."
        )
    moco, version = releases.get("moco"), parse_version(seen.version)
    if moco and not moco.installed and (version < (1, 30) or (1, 35) <= version < (1, 35, 4)):
        yield (
            f"The cluster runs Kubernetes {seen.version}, and MOCO needs 1.30 or later, but not 1.35.0 to 1.35.3. "
            "Upgrade it, or name your own database in sunk_database."
        )


def _names(design: Design, seen: Observed) -> Iterator[str]:
    groups = [group.name for group in design.groups]
    hosts = {node.name.partition(".")[0] for node in _compute(design) if design.settings["sunk_backend"] == "slinky"}
    for name in sorted(hosts.intersection(groups)):
        yield f'The group "{name}" is named after a node, which Slurm refuses. Rename it in sunk_node_groups.'
    for entry in design.settings["sunk_partitions"]:
        about, own = f'sunk_partitions entry "{entry["name"]}"', entry.get("groups", [])
        for name in (name for name in own if name not in groups):
            yield f'{about} names the group "{name}". ' + suggestion(
                name, groups, f"The groups are {some(groups, 12)}."
            )
        if own and own != [entry["name"]] and entry["name"] in (_conf.ALL, *groups):
            yield f"{about} names a built-in partition, whose nodes cannot change. Remove its groups, or rename it."
    dropped = {*seen.record.get("partitions", [])} - _conf.partitions(design).keys()
    for name in sorted(dropped & seen.busy_partitions):
        yield (
            f'The partition "{name}" has jobs, which Slurm would cancel with it. Put it back in sunk_partitions, run '
            f"`scontrol update PartitionName={name} State=DRAIN`, and remove it once it is empty."
        )


def _lacks_nfs_fix(kernel: str) -> bool:
    """Older builds cannot mount NFS through a Service when Cilium balances sockets."""
    ubuntu, rhel = re.match(r"5\.15\.0-(\d+)-generic", kernel), re.match(r"4\.18\.0-([\d.]+)\.el8", kernel)
    return bool((ubuntu and int(ubuntu[1]) < 113) or (rhel and tuple(map(int, rhel[1].split("."))) < (553, 8, 1)))


def notes(design: Design, seen: Observed) -> Iterator[str]:
    """For a run that installs or changes Slurm's release."""
    settings, nodes = design.settings, _compute(design)
    if unseen := [n.name for n in nodes if not n.gpus and n.has_nvidia_cards]:
        fix = (
            "Put it in gpu_nodes." if settings["members"] else "Install its driver, and set sunk_device_plugin to true."
        )
        yield f"{some(unseen)}: no device plugin reports the node's NVIDIA GPUs, so it gets only CPU jobs. {fix}"
    if len(versions := sorted({parse_version(n.info("kubeletVersion"))[:2] for n in seen.nodes} - {()})) > 1:
        yield f"The nodes run Kubernetes {' and '.join(f'{a}.{b}' for a, b in versions)}. Bring them to one version."
    drivers = {n.name: next((n.labels[key] for key in _DRIVER_LABELS if key in n.labels), "") for n in nodes}
    if old := [name for name, major in drivers.items() if major.isdigit() and int(major) < _OLDEST_DRIVER]:
        yield f"{some(old)}: the NVIDIA driver is older than {_OLDEST_DRIVER}, which current CUDA images need."
    for group in (g for g in design.gpu_groups if any(node.gpus > g.gpus for node in g.nodes)):
        yield f"The group {group.name} gives Slurm only some of a node's GPUs. Its jobs can still reach the others."
    own_nfs = not (settings["sunk_home_nfs"] or settings["sunk_home_claim"])
    stale = [node.name for node in seen.nodes if _lacks_nfs_fix(node.info("kernelVersion"))]
    if own_nfs and stale and "ciliumnetworkpolicies.cilium.io" in seen.crds:
        yield f"{some(stale)}: with this kernel, /home may not mount where Cilium replaces kube-proxy. Update it."
    if settings["sunk_pyxis"] and (
        strict := [n.name for n in nodes if re.match(r"Ubuntu (2[4-9]|[3-9]\d)", n.info("osImage"))]
    ):
        yield (
            f"{some(strict)}: this Ubuntu keeps enroot from making user namespaces. If container jobs fail, set the "
            "sysctl kernel.apparmor_restrict_unprivileged_userns to 0 there."
        )
    ldap = settings["sunk_ldap"] or {}
    secure = ldap.get("uri", "").startswith("ldaps") or ldap.get("start_tls")
    if (
        secure
        and "ca_file" not in ldap
        and settings["sunk_backend"] == "slinky"
        and "compute" not in settings["sunk_images"]
    ):
        yield "Slinky's compute image may trust no CA. If jobs cannot resolve names, give sunk_ldap a ca_file."
    if settings["sunk_generation"] == 8 and len(design.groups) > 1:
        yield "SUNK 8's reference allows only one node group. This Slurm has several, as CoreWeave's own values do."


def posture(design: Design) -> Iterator[str]:
    """What somebody who answers for the hosts should know before the first install."""
    settings = design.settings
    unconfined = ", with no AppArmor profile" if settings["sunk_pyxis"] else ""
    yield (
        f"Compute pods are privileged{unconfined}, and share their host's cgroup namespace. A prolog, or a Slurm "
        "administrator, can become root on those hosts."
    )
    if not settings["sunk_cgroups"]:
        yield "sunk_cgroups is false, so a job can use all of its node's CPUs, memory and GPUs."
    if not (settings["sunk_home_nfs"] or settings["sunk_home_claim"]):
        yield "The NFS server for /home is privileged and trusts the nodes: any account on one can change every home."
        if home_class(design.storage) == LOCAL_PATH:
            yield "/home is a folder on one node, with no limit on its size. See sunk_home_storage_class."
