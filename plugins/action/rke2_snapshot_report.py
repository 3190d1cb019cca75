"""Says which snapshots were listed, taken or deleted."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import readable
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._operations import _snapshot as _operation_snapshot


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        copy = args["copy"]
        if "problem" in copy:
            return {"failed": True, "msg": copy["problem"]}
        lines, stats = _operation_snapshot.report(args["answers"], copy.get("path"), self._task.check_mode)
        return {"closing": readable(lines), "stats": stats}
