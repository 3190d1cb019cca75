"""What a change does to running jobs and to SSH sessions."""

from __future__ import annotations

from ..._base._errors import some
from ..values import _home
from ..values._design import DIRECTORY_SECRET, Design
from . import _releases
from ._observe import Observed
from ._releases import Wanted, as_stored
from ._stages import DRAIN_ALL, Drain, Plan


def plan(
    made: Plan, design: Design, seen: Observed, releases: dict[str, Wanted], moved: set[str], moves_home: bool
) -> None:
    """`moved` has the nodes that leave their group.

    Slinky's pods are replaced after the chart, one by one. SUNK's operator replaces them itself, so there the jobs are
    waited for first.
    """
    slurm, backend = releases["slurm"], _releases.backend_of(design)
    if not (seen.installed and slurm.installed):
        return
    new, old, before = as_stored(slurm.values), as_stored(slurm.installed_values), seen.record["groups"]
    changed = {item["metadata"]["name"] for item in made.objects if item["kind"] in ("Secret", "Deployment")}
    slinky, operator = design.settings["sunk_backend"] == "slinky", releases.get("operator")
    everything = not slurm.same_chart or (
        not slinky and (DIRECTORY_SECRET in changed or bool(operator and operator.changes))
    )
    differing = [
        name
        for name in before
        if everything or backend.of_compute_pods(new, name) != backend.of_compute_pods(old, name)
    ]
    touched = {host for name in differing for host in before[name]["nodes"]}
    leaving = moved | {host for name in before.keys() - backend.declared(new).keys() for host in before[name]["nodes"]}
    if moves_home or (everything and not slinky):
        made.add("drain", Drain(do="drain", say=DRAIN_ALL, hosts=None))
    elif hosts := sorted(leaving if slinky else leaving | touched):
        made.add(
            "drain",
            Drain(do="drain", say=f"drain {some(hosts)} in Slurm, and wait for the jobs there to end", hosts=hosts),
        )
    if slinky and (hosts := sorted({*touched, *seen.outdated} - leaving)):
        made.later.append(f"replace the compute pods on {some(hosts)}, each once its jobs have ended")
    if "drain" in made.stages:
        made.notes.append("If this run fails, the drained nodes take no jobs until a later run succeeds.")
    if everything or DIRECTORY_SECRET in changed or backend.of_login_pods(new) != backend.of_login_pods(old):
        made.notes.append("The login pod is replaced, which ends its SSH sessions.")
    if any(name.startswith(_home.NAME) for name in changed) and not moves_home:
        made.notes.append(
            "The NFS server for /home restarts. Jobs and sessions that use /home wait for about two minutes."
        )
