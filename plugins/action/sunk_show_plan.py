"""Prints Slurm's plan, or fails with its refusals. In check mode, a plan with steps is a change."""

from __future__ import annotations

from ..plugin_utils._base._action import Action, Vars, readable
from ..plugin_utils._base._errors import refusal
from ..plugin_utils._sunk.plan._stages import Plan
from ..plugin_utils._sunk.run._action import planned


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        plan = planned(task_vars)
        if plan["refusals"]:
            return {"failed": True, "msg": refusal(plan["refusals"])}
        summary, steps, lines = plan["summary"], Plan(stages=plan["stages"]).steps, []
        if summary:
            backend = "SUNK" if summary["backend"] == "sunk" else "Slinky"
            lines += [f'Slurm "{summary["cluster_name"]}": {backend} {summary["version"]} in {summary["namespace"]}']
            lines += [f"  {line}" for line in summary["groups"]]
        said = [f"- {step['say']}" for step in steps if step["say"]]
        lines += said or ["- record and verify the settings" if steps else "Nothing to change."] * bool(
            steps or summary
        )
        return {
            "changed": bool(steps) and self._task.check_mode,
            "msg": readable([*lines, *(f"Note: {note}" for note in plan["notes"])]),
            "_ansible_verbose_always": True,
        }
