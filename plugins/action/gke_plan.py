"""Plans the steps in Google Cloud, or fails with the refusals. Both name the account and the project."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import Refused
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._gke import _slurm as _gke_slurm
from ..plugin_utils._gke._action import project_of
from ..plugin_utils._gke.project import _forecast
from ..plugin_utils._gke.project import _plan as _gke_plan
from ..plugin_utils._gke.project import _teardown as _gke_teardown
from ..plugin_utils._sunk.run import _action as _sunk_action
from ..plugin_utils._sunk.run import _login
from ..plugin_utils._sunk.settings import _variables as _sunk_variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        project = project_of(args)
        teardown = args.get("teardown")
        plan = _gke_teardown.plan(project) if teardown else _gke_plan.plan(project)
        if not teardown:
            slurm = _sunk_variables.read(variables, _gke_slurm.platform(project))[0]
            user = _login.first_user(_sunk_action.own_keys(variables, self._play_context.private_key_file))
            plan.refusals = plan.refusals or list(_forecast.problems(project, slurm, user))
        if plan.refusals:
            raise Refused("\n".join(plan.text(project)))
        steps, again = (plan.steps, False) if teardown else _gke_plan.due(project, plan)
        return {
            "shown": to_show(plan.text(project), bool(plan.steps)),
            "steps": steps,
            "again": again,
            "deletes_cluster": any(step["operation"] == "DELETE_CLUSTER" for step in steps),
        }
