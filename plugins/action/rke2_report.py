"""Writes the summary of a run, publishes its result, and names the hosts that are to fail."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._addons import ADDONS
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import published, readable
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._rke2.run import _registers, _report, _summary
from ..plugin_utils._rke2.run._progress import Progress
from ..plugin_utils._rke2.run._summary import Part

# Each part's plan, the tasks that compare on their own, and its last task.
_LATER = {
    "Slurm": ("__sunk_planned", ("__sunk_nfs", "__sunk_users", "__sunk_repair"), "__sunk_report"),
    "Flux": ("__flux_installed", (), "__flux_report"),
}


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        raw, check_mode = variables.raw, self._task.check_mode
        present = plain(raw["ansible_play_batch"])
        # A task that runs once takes every host out of the play when it fails.
        broken = raw["inventory_hostname"] not in present
        progress = _registers.progress_of(variables, hosts_left=not broken)
        plan, stats = progress.plan, plain(raw[_registers.PLANNED]["stats"])
        nodes, problems = Part(_summary.NODES, differs=plan.has_work), []
        if not (check_mode and plan.has_work):
            checks = _report.gather(progress, ADDONS, _results(progress, args["checks"], variables))
            problems, nodes.lines = _report.problems(progress, checks), _report.lines(progress, checks)
            stats.update(_report.stats(progress, checks, problems))
        else:
            problems = [(host, node["error"]) for host, node in plan.nodes.items() if node["error"]]
        later = [_later(title, variables) for title, due in args["later"].items() if due]
        if broken:
            # verify.yml has no plan for Slurm, which is then the one part that can fail so.
            part = next((part for part in reversed(later) if part.begun), later[0] if later else nodes)
            part.begun = part.failed = True
        nodes.failed = nodes.failed or bool(problems)
        parts, result = [nodes, *later], {"kubemesh_cluster": stats}
        if check_mode and args["drift"]:
            differing = _summary.drift(parts)
            result["kubemesh_drift"] = {"drift": bool(differing), "parts": differing}
            if differing and _registers.cluster_settings(variables)["rke2_fail_on_drift"]:
                problems.append(("", f"The cluster differs from the inventory in: {', '.join(differing)}."))
        # A host that could not be observed has left the play, and failed the run.
        gone = set(raw["ansible_play_hosts_all"]) - set(present)
        return {
            "lines": readable(_summary.lines(plan, parts, problems, check_mode)),
            **published(result),
            "failing": _summary.to_fail([problem for problem in problems if problem[0] not in gone], present),
        }


def _results(progress: Progress, checks: Vars, variables: Variables) -> dict[str, Vars | None]:
    return {**checks, **{name: _registers.addon_result(variables, name) for name in progress.plan.addon_roles}}


def _later(title: str, variables: Variables) -> Part:
    planned, comparing, last = _LATER[title]
    hosts = variables.raw["ansible_play_hosts_all"] if comparing else []
    compared = [result for own in variables.registered(hosts, *comparing).values() for result in own.values()]
    plan = variables.raw.get(planned, {}).get("shown", {})
    return Part(
        title,
        begun=planned in variables.raw or last in variables.raw,
        differs=bool(plan.get("has_work")) or any(result.get("changed") for result in compared),
        lines=[f"  {line}" for line in plain(variables.raw.get(last, {}).get("lines", []))],
    )
