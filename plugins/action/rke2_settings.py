"""Resolves one host's settings from its own variables. The result holds secrets; problems are returned, not raised."""

from __future__ import annotations

from dataclasses import asdict

from ..module_utils._base._data import Vars
from ..plugin_utils._addons import ADDONS
from ..plugin_utils._base import _groups
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan import _addon
from ..plugin_utils._rke2.settings import _shapes

# Ansible imports an action before it forks, so the specs are parsed once instead of once per host.
NAMES = (*_addon.variable_names(ADDONS), "ansible_host")


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        servers, agents = _groups.names(variables.raw, variables.template)
        groups = variables.raw["group_names"]
        if servers not in groups and agents not in groups:
            return {"settings": None}
        values, problems = variables.read(NAMES)
        role = "server" if servers in groups else "agent"
        settings = _addon.settings(ADDONS, role, values, variables.names(), variables.local_files())
        settings.problems += problems
        return {"settings": asdict(settings), "needed_files": _shapes.needed_files(settings.config)}
