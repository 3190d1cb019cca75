"""What the role sunk would refuse on the pools, found before they are made and billed."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._slurm._record import User
from ..._sunk.plan import _air_gap
from ..._sunk.plan._plan import NO_FIRST_USER
from ..._sunk.settings._types import Settings as SlurmSettings
from ..._sunk.values._nodes import GPU, Node
from .._settings import Pool
from .._slurm import POOL_LABEL
from .._state import Project

# What GKE keeps of each part of a node: its size, and the share. Memory is in MiB, CPU in millicores.
_MEMORY = ((4096, 0.25), (4096, 0.2), (8192, 0.1), (114688, 0.06), (1 << 40, 0.02))
_CPU = ((1000, 0.06), (1000, 0.01), (2000, 0.005), (1 << 40, 0.0025))
_EVICTION_MIB = 100


def _allocatable(total: int, parts: tuple[tuple[int, float], ...]) -> int:
    left, kept = total, 0.0
    for size, share in parts:
        kept += min(left, size) * share
        left -= min(left, size)
    return int(total - kept)


def _nodes(project: Project, pool: Pool) -> Iterator[Node]:
    """A little larger than the real ones, whose kernel takes its part, so that nothing is refused wrongly."""
    machine = project.seen["machines"][pool.machine_type]
    built_in = sum(each["guestAcceleratorCount"] for each in machine.get("accelerators", []))
    gpus = (built_in or pool.gpus or 1) if pool.use == "gpu" else 0
    cards = {GPU: str(gpus)} if gpus else {}
    capacity = {"cpu": str(machine["guestCpus"]), "memory": f"{machine['memoryMb']}Mi", **cards}
    cpu, memory = _allocatable(machine["guestCpus"] * 1000, _CPU), _allocatable(machine["memoryMb"], _MEMORY)
    status = {"capacity": capacity, "allocatable": {"cpu": f"{cpu}m", "memory": f"{memory - _EVICTION_MIB}Mi", **cards}}
    for number in range(1, pool.nodes + 1):
        metadata = {"name": f"{pool.name}-{number}", "labels": {POOL_LABEL: pool.name}}
        yield Node({"metadata": metadata, "spec": {}, "status": status})


def problems(project: Project, slurm: SlurmSettings, first_user: User | None) -> Iterator[str]:
    if not (project.pools.keys() & {pool.name for pool in project.settings.pools}):  # so there is no Slurm yet
        yield from [NO_FIRST_USER] * (slurm["sunk_users"] is None and not slurm["sunk_ldap"] and not first_user)
    pools, machines = project.settings.pools, project.seen.get("machines", {})
    selectors = [slurm["sunk_control_selector"], *(group.get("selector") for group in slurm["sunk_node_groups"])]
    # Labels and names of the user's own are known only once the nodes run.
    by_pool = all(selector and selector.keys() == {POOL_LABEL} for selector in selectors)
    if by_pool and all(machines.get(p.machine_type) for p in pools) and any(p.name not in project.pools for p in pools):
        nodes = [node for pool in pools for node in _nodes(project, pool)]
        plan = _air_gap.forecast({**slurm, "sunk_device_plugin": False}, nodes)
        yield from (f"Slurm could not be installed on these pools. {text}" for text in plan.refusals)
