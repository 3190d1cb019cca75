"""Stand-in for the metrics/openmetrics plugin of Slurm 26.05, which Debian's Slurm is too old for.

It serves a part of each page, under upstream's names and by upstream's rules, from the figures of the real slurmctld.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from support.runtime import run

Fields = dict[str, str]
Figures = dict[str, int]
# A name without `slurm_`, the labels as text, and the value.
Sample = tuple[str, str, int]

JOB_STATES = ("running", "pending", "suspended", "completed", "failed", "cancelled", "timeout")
# A partition adds up these figures of its nodes, whichever partition their jobs were sent to.
NODE_SUMS = {
    "cpus": "cpus",
    "gpus": "gpus",
    "nodes_cpus_efctv": "cpus_effective",
    "nodes_cpus_alloc": "cpus_alloc",
    "nodes_cpus_idle": "cpus_idle",
    "nodes_mem_tot": "memory_bytes",
    "nodes_mem_avail": "memory_effective_bytes",
    "nodes_mem_alloc": "memory_alloc_bytes",
}


def _shown(kind: str) -> list[Fields]:
    lines = run("scontrol", "--all", "--oneliner", "show", kind).splitlines()
    return [fields for line in lines if (fields := dict(re.findall(r"(?:^| )(\w+)=(\S*)", line)))]


def _count(resource: str, tres: str) -> int:
    return sum(map(int, re.findall(rf"\b{resource}=(\d+)", tres)))


def _labelled(prefix: str, label: str, value: str, figures: Figures) -> Iterator[Sample]:
    """An empty value leaves the label out."""
    return ((f"{prefix}_{name}", value and f'{{{label}="{value}"}}', figure) for name, figure in figures.items())


def _node_figures(node: Fields) -> Figures:
    """The totals include what is kept from jobs. The `_bytes` are in MiB."""
    return {
        "cpus": int(node["CPUTot"]),
        "cpus_effective": int(node["CPUEfctv"]),
        "cpus_alloc": int(node["CPUAlloc"]),
        "cpus_idle": int(node["CPUEfctv"]) - int(node["CPUAlloc"]),
        "gpus": _count("gres/gpu", node["CfgTRES"]),
        "gpus_alloc": _count("gres/gpu", node["AllocTRES"]),
        "memory_bytes": int(node["RealMemory"]),
        "memory_effective_bytes": int(node["RealMemory"]) - int(node.get("MemSpecLimit", 0)),
        "memory_alloc_bytes": int(node["AllocMem"]),
    }


def _node_states(node: Fields) -> Figures:
    """A drained node keeps its base state, such as idle. One that still has jobs is `draining`, and not `drain`."""
    base, *flags = node["State"].split("+")
    bases = {"idle": "IDLE", "mixed": "MIXED", "alloc": "ALLOCATED", "down": "DOWN"}
    draining = "DRAIN" in flags and base in ("MIXED", "ALLOCATED")
    drained = "DRAIN" in flags and not draining
    derived = {"draining": draining, "drain": drained, "drained": drained, "noresp": "NOT_RESPONDING" in flags}
    return {**{name: base == state for name, state in bases.items()}, **derived}


def _known_jobs() -> list[Fields]:
    """With those that have ended, until slurmctld forgets them after MinJobAge."""
    columns = ("state", "partition", "username", "account", "tres-alloc")
    listed = run("squeue", "-har", "--states=all", "--Format=" + ",".join(f"{name}:|" for name in columns))
    return [dict(zip(columns, line.replace("(null)", "").split("|"), strict=False)) for line in listed.splitlines()]


def _job_figures(jobs: Sequence[Fields]) -> Figures:
    held = ",".join(job["tres-alloc"] for job in jobs if job["state"] in ("RUNNING", "SUSPENDED"))
    counts = {state: sum(job["state"] == state.upper() for job in jobs) for state in JOB_STATES}
    return {**counts, "cpus_alloc": _count("cpu", held), "gpus_alloc": _count("gres/gpu", held)}


def _nodes() -> Iterator[Sample]:
    nodes = _shown("nodes")
    for node in nodes:
        yield from _labelled("node", "node", node["NodeName"], _node_figures(node))
    yield "nodes", "", len(nodes)
    for state in _node_states({"State": ""}):
        yield f"nodes_{state}", "", sum(_node_states(node)[state] for node in nodes)


def _jobs() -> Iterator[Sample]:
    return _labelled("jobs", "", "", _job_figures(_known_jobs()))


def _partitions() -> Iterator[Sample]:
    """A partition's GPUs in use are only known from its own jobs.

    A job that waits for several partitions counts in one: here the first, and upstream the one that was tried last.
    """
    nodes, jobs = _shown("nodes"), _known_jobs()
    for name in (partition["PartitionName"] for partition in _shown("partitions")):
        members = [_node_figures(node) for node in nodes if name in node.get("Partitions", "").split(",")]
        sums = {total: sum(member[part] for member in members) for total, part in NODE_SUMS.items()}
        yield from _labelled("partition", "partition", name, sums)
        own = [job for job in jobs if job["partition"].split(",")[0] == name]
        yield from _labelled("partition_jobs", "partition", name, _job_figures(own))


def _owners() -> Iterator[Sample]:
    """A user or an account with no known job has no series."""
    # slurmctld has the name from the job's credential. In its pod squeue knows only the uid, but accounting has both.
    names = dict(line.split("|") for line in run("sacct", "-aXnP", "--starttime=now-1day", "-ouid,user").split())
    jobs = [job | {"username": names.get(job["username"], job["username"])} for job in _known_jobs()]
    for prefix, label in (("user", "username"), ("account", "account")):
        for owner in {job[label] for job in jobs}:
            yield from _labelled(f"{prefix}_jobs", label, owner, _job_figures([j for j in jobs if j[label] == owner]))


def _scheduler() -> Iterator[Sample]:
    """A job that exits with an error counts as completed. Only one that slurmd could not start counts as failed."""
    report = run("sdiag")
    lines = {f"sdiag_jobs_{event}": f"Jobs {event}" for event in ("submitted", "started", "completed", "failed")}
    for name, line in {**lines, "schedule_cycle_last": "Last cycle"}.items():
        yield name, "", int(re.findall(rf"{line}:\s+(\d+)", report)[0])


PAGES: dict[str, Callable[[], Iterator[Sample]]] = {
    "/metrics/nodes": _nodes,
    "/metrics/jobs": _jobs,
    "/metrics/partitions": _partitions,
    "/metrics/jobs-users-accts": _owners,
    "/metrics/scheduler": _scheduler,
}


def page(path: str) -> bytes | None:
    """Every metric is a gauge, also those that only grow. `/metrics` itself is an index that no scraper can read."""
    if path == "/metrics":
        return "\n".join(["Pages of metrics:", *PAGES, ""]).encode()
    if path not in PAGES:
        return None
    families: dict[str, str] = {}
    for name, labels, value in PAGES[path]():
        families[name] = families.get(name, f"# TYPE slurm_{name} gauge\n") + f"slurm_{name}{labels} {value}\n"
    return "".join(families.values()).encode()
