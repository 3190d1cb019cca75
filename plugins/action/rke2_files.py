"""Renders one node's files from its settings and the plan, and has the module write them."""

from __future__ import annotations

import json
import secrets

from ..module_utils._rke2 import _token
from ..plugin_utils._base._action import Action, Vars, plain, settings_of
from ..plugin_utils._rke2.plan.host import _node_config
from ..plugin_utils._rke2.plan.host._host_steps import FOUND
from ..plugin_utils._rke2.settings import _config


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        module_args = dict(args)
        if args.get("state", "wanted") == "wanted":
            module_args["files"] = json.dumps(_files(task_vars))
        result = self._execute_module("kubemesh.cluster.rke2_files", module_args, task_vars=task_vars)
        return {key: value for key, value in result.items() if key != "invocation"}


def _files(task_vars: Vars) -> dict[str, str | None]:
    settings = settings_of(task_vars["__rke2_settings"])
    steps = plain(task_vars["__rke2_planned"]["plan"]["hosts"][task_vars["inventory_hostname"]])
    on_disk = plain(task_vars["__rke2_observation"]["observed"]["rke2"]["files"])
    tokens = None
    if steps["action"] == FOUND:
        # RKE2 makes a server token itself, and no agent token: without one, agents would hold cluster-admin.
        agent = (
            settings.config.get("agent-token") or _config.effective(on_disk).get("agent-token") or secrets.token_hex(32)
        )
        server = _token.password_of(settings["rke2_token"] or "")
        tokens = _node_config.credentials("server", steps["credentials"], server, agent)
    elif steps["credentials"]:
        read = {result["item"]: plain(result["token"]) for result in task_vars["__rke2_tokens"]["results"]}
        tokens = _node_config.credentials(steps["role"], steps["credentials"], read.get("server", ""), read["agent"])
    return _node_config.files(settings, steps["config"], steps["no_proxy"], tokens, on_disk)
