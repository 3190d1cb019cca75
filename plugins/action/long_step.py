"""Runs a module that can take minutes or is delegated: shows that it is still at work, and catches a lost server.

meta/runtime.yml routes our own modules here. Any other is given as the one argument, with its own below it.
"""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

from ..module_utils._base._data import Vars
from ..plugin_utils._base import _heartbeat, _lost, _output


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: Vars | None = None) -> Any:
        task, loader, handler = self._task, self._shared_loader_obj.action_loader, "ansible.legacy.normal"
        if task.action.endswith("long_step"):
            task = task.copy()
            ((task.action, task.args),) = self._task.args.items()
            handler = task.action if loader.has_plugin(task.action) else handler
        action = loader.get(
            handler, task, self._connection, self._play_context, self._loader, self._templar, self._shared_loader_obj
        )
        with _heartbeat.during(task, task_vars or {}):
            try:
                result = action.run(task_vars=task_vars)
            except AnsibleConnectionFailure as error:
                result = _lost.result(error, task, self._connection, task_vars or {})
        return _output.said_once(result, task, task_vars or {})
