"""The table at the end of a run, and what went wrong."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from ....module_utils._base._data import Vars
from ....module_utils._cilium._cilium import Agent, Health
from ....module_utils._kube import _nodes
from ....module_utils._rke2._verify import Verified
from ..._base._errors import some
from ..plan._addon import Addons
from ..plan._plan import Reported
from ._progress import Progress, failure_of

_DONE = {
    "found": "created",
    "join": "joined",
    "repair": "started",
    "restart": "restarted",
    "refresh": "files updated",
    "defer": "restart pending",
}


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


@dataclass
class Checks:
    """The results of the checks that this run had to make."""

    results: dict[str, Vars] = field(default_factory=dict)  # by the title under which their problems are shown
    missing: list[str] = field(default_factory=list)
    addon_lines: list[str] = field(default_factory=list)

    @property
    def nodes(self) -> dict[str, _nodes.Node]:
        return cast(Verified, self.results.get("nodes", {})).get("nodes", {})

    @property
    def cilium(self) -> dict[str, Agent]:
        return cast(Health, self.results.get("Cilium", {})).get("nodes", {})


def gather(progress: Progress, addons: Addons, results: Mapping[str, Vars | None]) -> Checks:
    """`results` is by the check's name, or the add-on's. One that is due and did not run must not pass for healthy."""
    plan, checks = progress.plan, Checks()
    if progress.api_server() is None:
        return checks
    due = {
        "labels": bool(progress.metadata()),
        "kubeconfig": bool(plan.kubeconfig and plan.kubeconfig["write"]),
        "maintenance": bool(progress.maintenance()),
        "nodes": True,
        "Cilium": plan.cilium is not None,
    }
    running = [addon for addon in addons if addon.name in plan.addons and not progress.stop_reason()]
    titles = {**{name: name for name in due if due[name]}, **{addon.name: addon.title for addon in running}}
    for name, title in titles.items():
        result = results.get(name)
        if result and not result.get("skipped"):
            checks.results[title] = result
        else:
            checks.missing.append(title)
    for addon in running:
        checks.addon_lines += addon.report(plan.addons[addon.name], checks.results.get(addon.title, {}))
    return checks


def problems(progress: Progress, checks: Checks) -> list[tuple[str, str]]:
    """(host, message) pairs; the host is "" for a problem of the whole cluster."""
    nodes = progress.plan.nodes
    host_of = {node["name"]: host for host, node in nodes.items()}
    found = [(host, node["error"]) for host, node in nodes.items() if node["error"]]
    found += progress.failures.items()
    if progress.stop_reason():
        untouched = sorted(progress.unfinished() - progress.failures.keys())
        rest = f" Not started or restarted: {some(untouched)}." if untouched else ""
        found.append(("", f"The run stopped: {progress.stop_reason().rstrip('.')}.{rest}"))
    found += [("", f"{what}: the check did not run, so nothing is known of its health.") for what in checks.missing]
    for what, result in checks.results.items():
        if failure := failure_of(result, "node_problems" if what == "labels" else "problems"):
            found.append((result.get("lost", ""), f"{what}: {failure}"))
        elif what == "Cilium":
            found += [("", f"Cilium: {problem}") for problem in cast(Health, result)["cluster_problems"]]
            found += [
                (host_of[name], f"Cilium: {text}") for name, node in checks.cilium.items() for text in node["problems"]
            ]
        else:
            found += [("", f"{what}: {problem}") for problem in result.get("problems", [])]
            found += [(host_of.get(name, ""), problem) for name, problem in result.get("node_problems", {}).items()]
    sick = dict.fromkeys(host for host, __ in found if host in nodes)
    stopped = [(host, nodes[host]["error"]) for host in sick if nodes[host]["error"]]
    return list(dict.fromkeys([*stopped, *((host, cause) for host in sick for cause in nodes[host]["causes"]), *found]))


def _outcome(host: str, progress: Progress, checks: Checks) -> str:
    plan, steps = progress.plan, progress.plan.hosts.get(host)
    move = next((move for move in plan.maintenance if move["host"] == host), None)
    if host in progress.failures or (
        move and move["name"] in checks.results.get("maintenance", {}).get("node_problems", {})
    ):
        return "FAILED"
    if host in progress.unfinished() or (move and move not in progress.maintenance()):
        return "not reached"
    said = []
    if steps and steps.patch:
        said += ["patched"] if steps.patch["packages"] or steps.patch["driver"] else []
        said += ["rebooted" if steps.patch["may_reboot"] else "needs a reboot"] if host in progress.reboots else []
    if steps and steps.upgrade and steps.action in ("restart", "repair"):
        said.append("upgraded")
    said = said or ([_DONE[steps.action]] if steps and steps.action in _DONE else [])
    if move:
        said.append(("drained" if move["drain"] else "cordoned") if move["begins"] else "back in service")
    return ", ".join(said) or "-"


def _row(host: str, node: Reported, progress: Progress, checks: Checks) -> list[str]:
    seen, cilium = checks.nodes.get(node["name"]), checks.cilium.get(node["name"])
    status = (
        ("Ready" if seen["ready"] else "NotReady") + (",cordoned" if seen["unschedulable"] else "") if seen else "-"
    )
    return [
        host,
        node["name"] or "-",
        node["role"],
        node["address"] or "-",
        node["status"] or status,
        seen["version"] if seen else "-",
        ("ok" if cilium["healthy"] else "FAILING") if cilium else "-",
        _outcome(host, progress, checks),
    ]


def stats(progress: Progress, checks: Checks, found: list[tuple[str, str]]) -> Vars:
    """The table, for a workflow's next job."""
    plan, columns = progress.plan, ("node", "role", "address", "status", "version", "cilium", "this_run")
    nodes = {host: dict(zip(columns, _row(host, node, progress, checks)[1:])) for host, node in plan.nodes.items()}
    for node in nodes.values():
        node["this_run"] = node["this_run"].replace("created", "founded")  # the word that workflows rely on
    return {"healthy": not found, "nodes": nodes}


def lines(progress: Progress, checks: Checks) -> list[str]:
    plan = progress.plan
    rows = [_row(host, node, progress, checks) for host, node in plan.nodes.items()]
    text = table([["HOST", "NODE", "ROLE", "ADDRESS", "STATUS", "VERSION", "CILIUM", "THIS RUN"], *rows])
    text += checks.addon_lines
    pending = [host for host, steps in plan.hosts.items() if steps.action == "defer"]
    if pending:
        text.append(f"A restart is pending on {some(pending)}. Run with -e rke2_allow_restart=true when it suits you.")
    notes = [*plan.lasting_notes, *checks.results.get("kubeconfig", {}).get("notes", [])]
    return text + [f"Note: {note}" for note in notes]
