"""Prints a plan and its diffs, or fails with its refusal. In check mode, a plan with work is a change."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import Refused
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._plans import Shown
from ..plugin_utils._base._variables import Variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        plan: Shown = args["plan"]
        if plan["refusal"]:
            raise Refused(plan["refusal"])
        diffs = {"diff": plan["diffs"]} if self._task.diff and plan["diffs"] else {}
        # Callbacks show a diff only for a change.
        changed = bool(diffs) or (self._task.check_mode and plan["has_work"])
        return {"changed": changed, **printed(plan["lines"]), **diffs}
