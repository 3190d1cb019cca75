"""Carries out steps of Slurm's plan."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._sunk.plan._stages import OwnStep
from ..plugin_utils._sunk.run._steps import Runner


class ActionModule(Action):
    _supports_check_mode = False

    def work(self, args: Vars, variables: Variables) -> Vars:
        runner = Runner(args["cluster"])
        steps: list[OwnStep] = args["steps"]
        for step in steps:
            runner.run(step)
        changed = any(not step["do"].startswith("await") for step in steps)
        return {"changed": changed, "done": [step["say"] for step in steps if step["say"]], "notes": runner.notes}
