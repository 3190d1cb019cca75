"""Checks the awx_* variables, and returns them with the job templates."""

from __future__ import annotations

from ansible.plugins.loader import module_loader

from ..plugin_utils._automation import _jobs
from ..plugin_utils._base import _spec, _variable_names
from ..plugin_utils._base._action import Action, Vars, templated
from ..plugin_utils._base._errors import refusal

_REQUIRED = {
    "awx_project_url": "Give the Git address of your copy of this repository.",
    "awx_inventory": "Name the cluster's inventory in AWX.",
}


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        names = [name for name in _spec.options() if name.startswith("awx_")]
        written, problems = templated(task_vars, self._templar, names)
        values, __, wrong = _spec.resolve(names, written, {})
        problems += wrong + [f"{name} is not set. {fix}" for name, fix in _REQUIRED.items() if not values[name]]
        problems += _variable_names.problems(map(str, task_vars), ("awx_",))
        if not module_loader.has_plugin("awx.awx.job_template"):
            problems.append("The controller lacks awx.awx. Run `ansible-galaxy collection install awx.awx`.")
        if problems:
            return {"failed": True, "msg": refusal(problems)}
        return {**values, "templates": _jobs.awx_templates(values["awx_name"])}
