"""Prints lines of text, in the form that the callback shows best."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        return printed(args["lines"])
