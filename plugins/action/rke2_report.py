"""Builds the closing table, and the message that each host with a problem is to fail with."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._addons import ADDONS
from ..plugin_utils._base._action import Action, readable
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._rke2.run import _report
from ..plugin_utils._rke2.run._registers import addon_result, progress_of


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        progress = progress_of(args, variables)
        of_roles = {name: addon_result(variables, name) for name in progress.plan.addon_roles}
        checks = _report.gather(progress, ADDONS, {**args["checks"], **of_roles})
        found = _report.problems(progress, checks)
        return {
            "lines": readable(_report.lines(progress, checks, found)),
            "failures": _report.by_host(found, plain(variables.raw["ansible_play_batch"])),
            "stats": {**args["stats"], **_report.stats(progress, checks, found)},
        }
