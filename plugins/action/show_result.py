"""Prints a result, and publishes it for a workflow's next job."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import printed, published
from ..plugin_utils._base._variables import Variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        lines = args["lines"]
        return {**printed(lines.splitlines() if isinstance(lines, str) else lines), **published(args.get("stats", {}))}
