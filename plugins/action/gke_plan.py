"""Plans the steps in Google Cloud, or fails with the refusals. Both name the account and the project."""

from __future__ import annotations

from ..plugin_utils._base._action import Vars, readable
from ..plugin_utils._gke import _plan as _gke_plan
from ..plugin_utils._gke import _teardown as _gke_teardown
from ..plugin_utils._gke._action import GkeAction
from ..plugin_utils._gke._state import Project


class ActionModule(GkeAction):
    def act(self, project: Project, args: Vars, task_vars: Vars) -> Vars:
        teardown = args.get("teardown")
        plan = _gke_teardown.plan(project) if teardown else _gke_plan.plan(project)
        if plan.problems:
            return {"failed": True, "msg": "\n".join(plan.text(project))}
        # The steps that follow the APIs are a forecast, made with no sight of the quotas.
        again = not teardown and bool(_gke_plan.missing_apis(project))
        return {"lines": readable(plan.text(project)), "steps": plan.steps[: 1 if again else None], "again": again}
