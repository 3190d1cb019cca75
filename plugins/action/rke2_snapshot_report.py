"""Says which snapshots were listed, taken or deleted."""

from __future__ import annotations

from ..plugin_utils._base._action import Action, Vars, plain, readable
from ..plugin_utils._operations import _snapshot as _operation_snapshot


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        copy = plain(args["copy"])
        if "problem" in copy:
            return {"failed": True, "msg": copy["problem"]}
        lines, stats = _operation_snapshot.report(plain(args["answers"]), copy.get("path"), self._task.check_mode)
        return {"closing": readable(lines), "stats": stats}
