"""Fails with a message, which Ansible prints once."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        return {"failed": True, "msg": args["msg"]}
