"""Checks the awx_* variables, and returns them with the job templates."""

from __future__ import annotations

from ansible.plugins.loader import module_loader

from ..module_utils._base._data import Vars
from ..plugin_utils._automation import _awx
from ..plugin_utils._base import _spec, _variable_names
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables

_REQUIRED = {
    "awx_project_url": "Give the Git address of your copy of this repository.",
    "awx_inventory": "Name the cluster's inventory in AWX.",
}


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        names = _spec.names("awx_")
        written, problems = variables.read(names)
        resolved = _spec.resolve(names, written, {})
        values = resolved.values
        problems += resolved.problems + [
            f"{name} is not set. {fix}" for name, fix in _REQUIRED.items() if not values[name]
        ]
        problems += _variable_names.problems(variables.names(), ("awx_",))
        if not module_loader.has_plugin("awx.awx.job_template"):
            problems.append("The controller lacks awx.awx. Run `ansible-galaxy collection install awx.awx`.")
        require(problems)
        types = _awx.CREDENTIAL_TYPES if values["awx_credential_types"] else []
        return {**values, "templates": _awx.templates(values["awx_name"]), "credential_types": types}
