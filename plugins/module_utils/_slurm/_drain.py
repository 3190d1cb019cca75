"""Keeping jobs off nodes that are about to change. Slurm's own Reason is the record, so any later run can resume."""

from __future__ import annotations

from collections.abc import Collection
from typing import Callable, TypedDict

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube import _rollout
from .._kube._kubectl import is_ready
from . import _others_drains
from ._slurm import OUR_REASON, Job, Node, Slurm

# How long Slurm may be away, as it is while its controller moves, before the compute pods are asked instead.
PATIENCE = 60
# A job's step shows as "slurmstepd: [12.batch]".
_STEPS = r"""cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' | grep -c '^slurmstepd: \[[0-9]'"""


class Limits(TypedDict):
    """How to wait for a node's jobs."""

    timeout: int
    kill_jobs: bool


def _compute_pods(slurm: Slurm, hosts: Collection[str] | None) -> list[Object]:
    running = [pod for pod in slurm.pods("compute") if pod["status"].get("phase") == "Running"]
    return [pod for pod in running if hosts is None or pod["spec"].get("nodeName") in hosts]


def _set(slurm: Slurm, names: list[str], *settings: str) -> None:
    if names:
        slurm.run("scontrol", "update", f"NodeName={','.join(names)}", *settings)


def _listed(jobs: dict[str, Job]) -> str:
    shown = [f"{number} ({job.user}) on {job.nodes}" for number, job in jobs.items()]
    return ", ".join(shown[:10]) + (f" and {len(shown) - 10} more" if len(shown) > 10 else "")


def _busy_without_controller(slurm: Slurm, pods: list[Object]) -> list[str]:
    answers = [(pod, slurm.execute(pod, "sh", "-c", _STEPS, timeout=20).stdout.strip()) for pod in pods]
    # A pod that cannot be asked is taken to be busy, unless it is itself down.
    return [slurm.node_name(pod) for pod, count in answers if count != "0" and (count or is_ready(pod))]


def _is_idle(slurm: Slurm, node: Node) -> bool:
    """A suspended job leaves its node looking idle."""
    return not node.state.startswith(("draining", "mix", "alloc", "comp")) and not slurm.jobs([node.name])


def drain(
    slurm: Slurm,
    hosts: Collection[str] | None,
    reason: str,
    timeout: int,
    kill: bool,
    when_idle: Callable[[list[str]], None] | None = None,
) -> list[str]:
    """Return once no job runs on these Kubernetes nodes (None: on any), with the Slurm nodes that they hold.

    `when_idle` gets the Slurm nodes as they fall idle, each once. Those are not drained again.
    """
    pods = _compute_pods(slurm, hosts)
    if not pods:
        return []
    try:
        known = _wait.retry(slurm.nodes, min(PATIENCE, timeout))
    except KubemeshError as error:
        # The change may be the very repair. A controller that is down starts no new job.
        busy = _busy_without_controller(slurm, pods)
        if busy and not kill:
            raise KubemeshError(
                f"Slurm does not answer ({error}), and jobs may be running on {', '.join(busy)}. "
                "Run again when they have ended, or set sunk_kill_jobs=true."
            ) from None
        return []
    names = sorted({slurm.node_name(pod) for pod in pods} & known.keys())
    if not names:
        return []

    waiting = list(names)

    def jobs() -> dict[str, Job]:
        # On every look, since a node that was down may have come back. Other people's drains keep their reason.
        nodes = [node for node in slurm.nodes().values() if node.name in waiting]
        _set(slurm, [node.name for node in nodes if node.usable], "State=DRAIN", f"Reason={OUR_REASON} {reason}")
        found = slurm.jobs(waiting) if waiting else {}
        idle = waiting[:] if not found else [n.name for n in nodes if when_idle and _is_idle(slurm, n)]
        _others_drains.keep(slurm, [node for node in nodes if node.name in idle])
        if when_idle and idle:
            when_idle(idle)
            waiting[:] = [name for name in waiting if name not in idle]
        return found

    left = _wait.poll(jobs, lambda found: not found, timeout, 3)
    if left and kill:
        slurm.run("scancel", *left)
        left = _wait.poll(jobs, lambda found: not found, 120)
    if left:
        resume(slurm, hosts, 30)
        fix = "Raise sunk_drain_timeout, or set sunk_kill_jobs=true to cancel what outlasts it."
        raise KubemeshError(
            f"these jobs still run after {timeout} s: {_listed(left)}. The nodes are open to jobs "
            f"again. {'They did not end when cancelled.' if kill else fix}"
        )
    return names


def _elsewhere(slurm: Slurm, hosts: Collection[str] | None) -> set[str]:
    """The Slurm nodes that run on other Kubernetes nodes than `hosts`, or on those in maintenance."""
    away, pods = _rollout.in_maintenance(slurm.api), slurm.pods("compute")
    others = away if hosts is None else away | ({pod["spec"].get("nodeName") for pod in pods} - set(hosts))
    # Slinky names a node after its host, which may have no pod now.
    named = {host.partition(".")[0] for host in away}
    return named | {slurm.node_name(pod) for pod in pods if pod["spec"].get("nodeName") in others}


def held(slurm: Slurm, hosts: Collection[str] | None = None) -> list[str]:
    """The Slurm nodes that we drained there."""
    elsewhere = _elsewhere(slurm, hosts)
    return sorted(n for n, node in slurm.nodes().items() if node.reason.startswith(OUR_REASON) and n not in elsewhere)


def resume(slurm: Slurm, hosts: Collection[str] | None, timeout: int) -> list[str]:
    """Lifts our drains, and puts back those of others that a new pod has lifted."""

    def attempt() -> list[str]:
        names = held(slurm, hosts)
        _set(slurm, names, "State=RESUME")
        return names

    names = _wait.retry(attempt, timeout)
    _wait.retry(lambda: _others_drains.put_back(slurm, _elsewhere(slurm, hosts), timeout), timeout)
    return names
