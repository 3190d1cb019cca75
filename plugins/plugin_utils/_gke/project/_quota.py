"""Whether the project's quotas have room for the nodes to be added."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ....module_utils._gke._observe import region_of
from .._settings import HYPERDISK_ONLY, Pool
from .._state import Plan, Project

_GLOBAL = ("CPUS_ALL_REGIONS", "GPUS_ALL_REGIONS")


def _per_node(pool: Pool, project: Project) -> Iterator[tuple[str, int]]:
    machine = project.seen["machines"][pool.machine_type]
    # A machine that comes with GPUs needs no CPU quota, although regions list one for A2.
    if not machine.get("accelerators"):
        yield "CPUS" if pool.series in ("e2", "n1") else f"{pool.series.upper()}_CPUS", machine["guestCpus"]
        yield "CPUS_ALL_REGIONS", machine["guestCpus"]
    if pool.gpus:
        yield pool.gpu_type.replace("tesla-", "").replace("-", "_").upper() + "_GPUS", pool.gpus
        yield "GPUS_ALL_REGIONS", pool.gpus
    if pool.series not in HYPERDISK_ONLY:
        yield "SSD_TOTAL_GB", pool.disk_gb
    yield "IN_USE_ADDRESSES", 1


def check(plan: Plan, project: Project, growth: Sequence[tuple[Pool, int]]) -> None:
    """`growth` is the nodes that each pool gains, or gives back before the others grow."""
    terms: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
    for pool, nodes in growth:
        for metric, each in _per_node(pool, project):
            terms[metric].append((pool.name, nodes, each))
    if not project.cluster and (volumes := project.settings.slurm["volumes_gb"]):
        terms["SSD_TOTAL_GB"].append(("Slurm's volumes", 1, volumes))
    checked = []
    for metric, parts in terms.items():
        needed = sum(nodes * each for __, nodes, each in parts)
        scope = "all regions" if metric in _GLOBAL else region_of(project.settings.zone)
        quota = project.seen["global_quota" if metric in _GLOBAL else "regional_quota"].get(metric)
        if needed <= 0 or (quota or {}).get("limit", 0) < 0 or (not quota and metric in _GLOBAL):
            continue  # Only some projects have a global limit.
        if not quota:
            plan.notes.append(f"{scope} does not list {metric}, so that quota is unchecked. {needed} are needed.")
            continue
        limit, used = int(quota["limit"]), int(quota["usage"])
        if needed <= limit - used:
            checked.append(f"{metric} {needed} of {limit - used}")
            continue
        arithmetic = " + ".join(f"{name}: {nodes} x {each}" for name, nodes, each in parts)
        plan.refusals.append(
            f"The quota {metric} in {scope} has {limit - used} free (limit {limit}, in use {used}), and the cluster "
            f"needs {needed} ({arithmetic}). Ask for fewer or smaller nodes, or for a limit of {used + needed} at "
            f"https://console.cloud.google.com/iam-admin/quotas?project={project.settings.project}"
        )
    if checked:
        plan.notes.append(f"The quotas suffice (needed of free): {', '.join(checked)}")
