"""Prints the plan, with the diffs of config.yaml, or fails with its refusals."""

from __future__ import annotations

from ..plugin_utils._base._action import Action, Vars, plain, readable


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        planned = task_vars["__rke2_planned"]
        if planned["refusal"]:
            return {"failed": True, "msg": plain(planned["refusal"])}
        result = {"msg": readable(plain(planned["lines"])), "_ansible_verbose_always": True}
        if self._task.diff and planned["diffs"]:
            # Callbacks show a diff only for a change.
            result.update(diff=plain(planned["diffs"]), changed=True)
        return {**result, "changed": True} if self._task.check_mode and planned["plan"]["has_work"] else result
