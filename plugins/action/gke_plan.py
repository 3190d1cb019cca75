"""Plans the steps in Google Cloud, or fails with the refusals. Both name the account and the project."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import Refused
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._gke import _plan as _gke_plan
from ..plugin_utils._gke import _teardown as _gke_teardown
from ..plugin_utils._gke._action import project_of


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        project = project_of(args)
        teardown = args.get("teardown")
        plan = _gke_teardown.plan(project) if teardown else _gke_plan.plan(project)
        if plan.refusals:
            raise Refused("\n".join(plan.text(project)))
        # The steps that follow the APIs are a forecast, made with no sight of the quotas.
        again = not teardown and bool(_gke_plan.missing_apis(project))
        return {
            "shown": to_show(plan.text(project), bool(plan.steps)),
            "steps": plan.steps[: 1 if again else None],
            "again": again,
        }
