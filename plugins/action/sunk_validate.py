"""Checks Slurm's variables, the controller's tools and the charts' sources, contacting no cluster."""

from __future__ import annotations

from ..plugin_utils._base._action import Vars
from ..plugin_utils._base._errors import refusal
from ..plugin_utils._sunk.run import _fetch as _sunk_fetch
from ..plugin_utils._sunk.run._action import SunkAction


class ActionModule(SunkAction):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        settings, problems = self.settings(task_vars)
        problems = problems or _sunk_fetch.unreachable(settings)
        return {"failed": True, "msg": refusal(problems)} if problems else {}
