"""Which workloads get the lock toleration by a patch, and which are only reported."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils._kube._api import title
from ....module_utils._slurm import _lock as _slurm_lock
from ..._base._errors import some
from ..values._design import Design
from ._observe import Observed
from ._stages import Plan, Tolerate

_TOLERATE = "add a toleration for SUNK's lock taint"


def reverted(seen: Observed) -> dict[str, str]:
    """Workloads whose manager took the patch back at once. They are tried again when Kubernetes has been upgraded."""
    return {name: version for name, version in seen.record.get("reverted", {}).items() if version == seen.version}


def plan(made: Plan, design: Design, seen: Observed, borrowed: Iterable[str], slurm_changes: bool) -> None:
    """Only SUNK sets the taint. What Slurm depends on is patched; the users' own only when they ask.

    `borrowed` is the namespaces of the dependencies that the cluster has of its own.
    """
    sunk, nodes = (
        design.settings["sunk_backend"] == "sunk",
        [node.raw for group in design.groups for node in group.nodes],
    )
    system = ["kube-system", *design.settings["platform"]["system_namespaces"], *borrowed]
    patterns = [*design.settings["sunk_patch_workloads"], *(f"{namespace}/*" for namespace in system if sunk)]
    exposed = _slurm_lock.ordered(_slurm_lock.exposed(seen.workloads, nodes))
    targets = [e for e in exposed if _slurm_lock.chosen(e, patterns) and title(e.item) not in reverted(seen)]
    names = [node["metadata"]["name"] for node in nodes]
    if titles := [title(each.item) for each in targets]:
        made.add(
            "lock",
            Tolerate(do="tolerate", say=f"{_TOLERATE} to {some(titles)}", nodes=names, patterns=titles, kinds=[]),
        )
    if not sunk:
        return
    # MOCO's cluster in SUNK's chart takes no tolerations, and is patched once it exists.
    own = [f"{design.settings['sunk_namespace']}/*"]
    databases = [each for each in exposed if each.item["kind"] == "MySQLCluster" and _slurm_lock.chosen(each, own)]
    if databases or slurm_changes:
        say = f"{_TOLERATE} to Slurm's database" if databases else ""
        made.add("slurm", Tolerate(do="tolerate", say=say, nodes=names, patterns=own, kinds=["MySQLCluster"]))
    if left := [f"{each.item['kind']} {title(each.item)}" for each in exposed if each not in (*targets, *databases)]:
        made.notes.append(
            f"A job would evict {some(left, 12)}. Keep them off the compute nodes, make them tolerate the taint "
            f"{_slurm_lock.TAINT['key']}, or name them in sunk_patch_workloads."
        )
