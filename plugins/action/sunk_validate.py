"""Checks Slurm's variables, the controller's tools and the charts' sources, contacting no cluster."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._sunk.run import _fetch
from ..plugin_utils._sunk.settings import _variables as _sunk_variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        settings, problems = _sunk_variables.checked(variables, args["platform"])
        require(problems or _fetch.unreachable(settings))
        return {}
