"""Builds the closing table, and the message that each host with a problem is to fail with."""

from __future__ import annotations

from ..plugin_utils._base._action import Action, Vars, plain, progress_of, readable
from ..plugin_utils._rke2.run import _report


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        progress = progress_of(task_vars)
        checks = {what: plain(task_vars.get(name, {})) for what, name in plain(args["checks"]).items()}
        found = _report.problems(progress, checks)
        present = plain(task_vars["ansible_play_batch"])
        return {
            "lines": readable(_report.lines(progress, checks, found)),
            "failures": _report.by_host(found, present),
            "stats": {**plain(task_vars["__rke2_planned"]["stats"]), **_report.stats(progress, checks, found)},
        }
