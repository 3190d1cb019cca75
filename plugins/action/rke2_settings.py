"""Resolves one host's settings from its own variables. The result holds secrets; problems are returned, not raised."""

from __future__ import annotations

from dataclasses import asdict

from ..plugin_utils._base import _groups
from ..plugin_utils._base._action import Action, Vars, local_files, templated
from ..plugin_utils._rke2.settings import _settings, _shapes

# Ansible imports an action before it forks, so the specs are parsed once instead of once per host.
_settings.names()


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        servers, agents = _groups.names(task_vars, self._templar.template)
        groups = task_vars["group_names"]
        if servers not in groups and agents not in groups:
            return {"settings": None}
        values, problems = templated(task_vars, self._templar, [*_settings.names(), "ansible_host"])
        local = local_files(task_vars, self._loader)
        settings = _settings.resolve("server" if servers in groups else "agent", values, map(str, task_vars), local)
        settings.problems += problems
        return {"settings": asdict(settings), "needed_files": _shapes.needed_files(settings.config)}
