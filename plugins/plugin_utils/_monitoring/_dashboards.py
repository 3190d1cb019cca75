"""The cluster, job and GPU dashboards: what they show, for any Slurm backend and any viewer."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

# What a query calls a figure, then its metric from SUNK's syncer and from slurmctld itself, as Slinky runs it.
# slurmctld's plain totals of CPUs and memory include what the pod's limits keep from jobs, so they are never reached.
_SLURM_METRICS = {
    "nodes": ("slurm_nodes_total", "slurm_nodes"),
    "nodes_idle": ("slurm_nodes_idle", "slurm_nodes_idle"),
    "nodes_mixed": ("slurm_nodes_mix", "slurm_nodes_mixed"),
    "nodes_allocated": ("slurm_nodes_alloc", "slurm_nodes_alloc"),
    "nodes_drained": ("slurm_nodes_drain", "slurm_nodes_drain"),
    "nodes_down": ("slurm_nodes_down", "slurm_nodes_down"),
    "nodes_silent": ("slurm_nodes_not_responding", "slurm_nodes_noresp"),
    "node_cpus": ("slurm_node_cpu_total", "slurm_node_cpus_effective"),
    "node_cpus_used": ("slurm_node_cpu_alloc", "slurm_node_cpus_alloc"),
    "node_memory": ("slurm_node_mem_total", "slurm_node_memory_effective_bytes"),
    "node_memory_used": ("slurm_node_mem_alloc", "slurm_node_memory_alloc_bytes"),
    "node_gpus": ("slurm_node_gpu_total", "slurm_node_gpus"),
    "node_gpus_used": ("slurm_node_gpu_alloc", "slurm_node_gpus_alloc"),
    "partition_cpus": ("slurm_partition_cpu_total", "slurm_partition_nodes_cpus_efctv"),
    "partition_cpus_used": ("slurm_partition_cpu_alloc", "slurm_partition_nodes_cpus_alloc"),
    "partition_memory": ("slurm_partition_mem_total", "slurm_partition_nodes_mem_avail"),
    "partition_memory_used": ("slurm_partition_mem_alloc", "slurm_partition_nodes_mem_alloc"),
    "partition_gpus": ("slurm_partition_gpu_total", "slurm_partition_gpus"),
    "partition_gpus_used": ("slurm_partition_gpu_alloc", "slurm_partition_jobs_gpus_alloc"),
    "jobs_running": ("slurm_queue_running", "slurm_jobs_running"),
    "jobs_pending": ("slurm_queue_pending", "slurm_jobs_pending"),
    # Those that Slurm still remembers. sdiag's "failed" are only jobs that could not start.
    "jobs_failed": ("slurm_queue_failed", "slurm_jobs_failed"),
    "jobs_submitted": ("slurm_scheduler_jobs_submitted", "slurm_sdiag_jobs_submitted"),
    # With any exit code.
    "jobs_ended": ("slurm_scheduler_jobs_completed", "slurm_sdiag_jobs_completed"),
}
_BACKENDS = ("sunk", "slinky")
# <name> or <name label=~"value">
_PLACEHOLDER = re.compile(r"<(\w+)(?: ([^>]+))?>")


@dataclass(frozen=True)
class Query:
    promql: str
    # Text, in which {name} is the value of that label.
    legend: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    # "number" is one present value; "lines" and "stack" are graphs.
    form: str
    queries: tuple[Query, ...]
    # "", percent, bytes, bytes/s, seconds, celsius or watts
    unit: str = ""
    # Why it may be empty on a healthy cluster.
    if_empty: str = ""


@dataclass(frozen=True)
class Dashboard:
    name: str
    title: str
    # The panels of a row share its width.
    rows: tuple[tuple[Panel, ...], ...]


def _number(title: str, promql: str, unit: str = "") -> Panel:
    return Panel(title, "number", (Query(promql),), unit)


def _lines(title: str, promql: str, legend: str, unit: str = "", if_empty: str = "") -> Panel:
    return Panel(title, "lines", (Query(promql, legend),), unit, if_empty)


def _total(figure: str) -> str:
    """Not a sum: while a pod is replaced, the old and the new one report the same figure."""
    return f"max(<{figure}>)"


def _share(backend: str, what: str, by: str) -> Panel:
    figure, title = f"{by}_{what.lower()}", f"{what} allocated, by {by}"
    if (backend, figure) == ("slinky", "partition_gpus"):
        # Unlike its CPUs and memory, which count every job on its nodes.
        title = "GPUs held by each partition's own jobs"
    promql = f"100 * max by ({by}) (<{figure}_used>) / (max by ({by}) (<{figure}>) > 0)"
    return _lines(title, promql, f"{{{by}}}", "percent")


def _growth(figure: str, minutes: int) -> str:
    """The sum of each minute's growth, since a count starts anew at midnight and when the controller restarts.

    Not increase(): slurmctld types its counts as gauges, which Cloud Monitoring does not treat as counters.
    """
    since_last_minute = f"{_total(figure)} - max(<{figure}> offset 1m) >= 0"
    since_its_start = f"{_total(figure)} - min(min_over_time(<{figure}>[1m]))"
    # A second short, or Prometheus 2 would take in one more minute than Prometheus 3.
    return f"sum_over_time(({since_last_minute} or {since_its_start})[{60 * minutes - 1}s:1m])"


def _cluster(backend: str, gpus: bool) -> Dashboard:
    states = {state.title(): _total(f"nodes_{state}") for state in ("allocated", "mixed", "idle", "drained", "down")}
    resources = ("CPUs", "Memory", "GPUs") if gpus else ("CPUs", "Memory")
    return Dashboard(
        "cluster",
        "Slurm cluster overview",
        (
            (
                _number("Nodes", _total("nodes")),
                *(_number(state, states[state]) for state in ("Idle", "Allocated", "Drained", "Down")),
                _number("Not responding", _total("nodes_silent")),
            ),
            (Panel("Nodes by state", "lines", tuple(Query(promql, state) for state, promql in states.items())),),
            tuple(_share(backend, resource, "partition") for resource in resources),
            tuple(_share(backend, resource, "node") for resource in resources),
        ),
    )


def _jobs_by(backend: str, state: str, owner: str) -> Panel:
    if backend == "sunk":
        # The syncer splits one metric by all three owners.
        label, counts = owner, f'sum by ({owner}, instance) (<slurm_jobs_{state} {owner}!="">)'
    else:
        label, counts = "username" if owner == "user" else owner, f"<slurm_{owner}_jobs_{state}>"
    query = Query(f"max by ({label}) ({counts}) > 0", f"{{{label}}}")
    return Panel(f"{state.title()} jobs, by {owner}", "stack", (query,), if_empty=f"No {state} jobs")


def _jobs(backend: str) -> Dashboard:
    states = ("running", "pending")
    throughput = [Query(_growth(f"jobs_{event}", 5), event.title()) for event in ("submitted", "ended")]
    cycle = {"sunk": _total("slurm_scheduler_cycle_last_seconds"), "slinky": "max(<slurm_schedule_cycle_last>) / 1e6"}
    return Dashboard(
        "jobs",
        "Slurm jobs",
        (
            (
                *(_number(state.title(), _total(f"jobs_{state}")) for state in states),
                _number("Ended in the last hour", _growth("jobs_ended", 60)),
                _number("Failed recently", _total("jobs_failed")),
            ),
            (
                Panel("Queue", "stack", tuple(Query(_total(f"jobs_{state}"), state.title()) for state in states)),
                # Slurm remembers a job for five minutes after its end, by default.
                Panel("Jobs per five minutes", "lines", (*throughput, Query(_total("jobs_failed"), "Failed"))),
                _lines("Scheduling cycle", cycle[backend], "Last cycle", "seconds"),
            ),
            *(tuple(_jobs_by(backend, state, owner) for owner in ("partition", "user", "account")) for state in states),
        ),
    )


def per_gpu(field: str) -> str:
    """The exporter's label is Hostname up to release 4.8.2, and hostname after it."""
    return f'max by (host, gpu) (label_join(<DCGM_FI_{field}>, "host", "", "Hostname", "hostname"))'


def _gpus() -> Dashboard:
    """Only fields that the exporter's chart turns on by default."""
    gpu, profiling = "{host} GPU {gpu}", "Needs a data-centre GPU"
    # A GPU has no such series until its first error.
    xid = f"{per_gpu('DEV_XID_ERRORS')} or 0 * {per_gpu('DEV_GPU_TEMP')}"
    traffic = (Query(per_gpu("PROF_PCIE_TX_BYTES"), f"{gpu} out"), Query(per_gpu("PROF_PCIE_RX_BYTES"), f"{gpu} in"))
    return Dashboard(
        "gpus",
        "Slurm GPUs",
        (
            (
                _number("GPUs in Slurm", "sum(max by (node) (<node_gpus>))"),
                _number("Allocated to jobs", "sum(max by (node) (<node_gpus_used>))"),
                _number("Mean utilisation", f"avg({per_gpu('DEV_GPU_UTIL')})", "percent"),
                _number("Power", f"sum({per_gpu('DEV_POWER_USAGE')})", "watts"),
            ),
            (
                _lines("Utilisation", per_gpu("DEV_GPU_UTIL"), gpu, "percent"),
                _lines("Memory used", f"1048576 * {per_gpu('DEV_FB_USED')}", gpu, "bytes", "No GPU reports its memory"),
                _lines("Tensor cores active", f"100 * {per_gpu('PROF_PIPE_TENSOR_ACTIVE')}", gpu, "percent", profiling),
            ),
            (
                _lines("Temperature", per_gpu("DEV_GPU_TEMP"), gpu, "celsius"),
                _lines("Power draw", per_gpu("DEV_POWER_USAGE"), gpu, "watts"),
                Panel("PCIe traffic", "lines", traffic, "bytes/s", profiling),
                _lines("Last XID error", xid, gpu),
            ),
        ),
    )


def resolved(promql: str, backend: str, scope: Mapping[str, str] | None = None) -> str:
    """With the backend's metrics in place of our names for them."""
    column = _BACKENDS.index(backend)
    ours = [f"{label}={json.dumps(value)}" for label, value in (scope or {}).items()]

    def selector(found: re.Match[str]) -> str:
        name, matcher = found.groups()
        metric = _SLURM_METRICS[name][column] if name in _SLURM_METRICS else name
        matchers = ", ".join(filter(None, [matcher, *ours]))
        return f"{metric}{{{matchers}}}" if matchers else metric

    return _PLACEHOLDER.sub(selector, promql)


def dashboards(backend: str, gpus: bool, scope: Mapping[str, str] | None = None) -> list[Dashboard]:
    """`scope` holds the labels that tell this cluster's series from others in the same store."""

    def for_backend(panel: Panel) -> Panel:
        queries = (Query(resolved(query.promql, backend, scope), query.legend) for query in panel.queries)
        return dataclasses.replace(panel, queries=tuple(queries))

    return [
        dataclasses.replace(board, rows=tuple(tuple(map(for_backend, row)) for row in board.rows))
        for board in (_cluster(backend, gpus), _jobs(backend), *([_gpus()] if gpus else []))
    ]
