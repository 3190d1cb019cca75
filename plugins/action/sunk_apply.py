"""Carries out one `stage` of Slurm's plan."""

from __future__ import annotations

from ..module_utils._base._errors import KubemeshError
from ..plugin_utils._base._action import Action, Vars
from ..plugin_utils._sunk.run._action import planned
from ..plugin_utils._sunk.run._steps import Runner


class ActionModule(Action):
    _supports_check_mode = False

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        plan = planned(task_vars)
        runner, steps = Runner(plan["cluster"]), plan["stages"][args["stage"]]
        try:
            for step in steps:
                runner.run(step)
        except KubemeshError as error:
            drained = "drain" in plan["stages"] and args["stage"] not in ("drain", "monitoring", "finish")
            raise KubemeshError(
                f"{error}\nSlurm stays drained until a run succeeds." if drained else str(error)
            ) from None
        changed = any(not step["do"].startswith("await") for step in steps)
        return {"changed": changed, "done": [step["say"] for step in steps if step["say"]], "notes": runner.notes}
