"""Renders one node's files from its settings and the plan, and has the module write them."""

from __future__ import annotations

import json
import secrets

from ..module_utils._base import _paths
from ..module_utils._base._data import Vars
from ..module_utils._rke2 import _token
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan.host import _node_config
from ..plugin_utils._rke2.plan.host._host_steps import FOUND
from ..plugin_utils._rke2.run import _registers
from ..plugin_utils._rke2.settings import _config


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        if args.get("state", "wanted") == "wanted":
            wanted, observed = _files(variables), _registers.own_observation(variables)
            seen = {**observed["host_files"], **observed["rke2"]["files"]}
            args["files"] = json.dumps(wanted)
            args["observed"] = json.dumps({path: seen.get(path) for path in (*wanted, _paths.CREDENTIALS)})
        result = self.module("kubemesh.cluster.rke2_files", args, variables)
        return {key: value for key, value in result.items() if key != "invocation"}


def _files(variables: Variables) -> dict[str, str | None]:
    """From registered results, so that no secret is in the task's arguments."""
    settings, observed = _registers.own_settings(variables), _registers.own_observation(variables)
    steps, on_disk = _registers.own_steps(variables), observed["rke2"]["files"]
    tokens = None
    if steps.action == FOUND:
        # RKE2 makes a server token itself, and no agent token: without one, agents would hold cluster-admin.
        agent = (
            settings.config.get("agent-token") or _config.effective(on_disk).get("agent-token") or secrets.token_hex(32)
        )
        server = _token.password_of(settings["rke2_token"] or "")
        tokens = _node_config.credentials("server", steps.credentials, server, agent)
    elif steps.credentials:
        read = {answer["item"]: answer["token"] for answer in _registers.token_answers(variables)}
        tokens = _node_config.credentials(steps.role, steps.credentials, read.get("server", ""), read["agent"])
    return _node_config.files(settings, steps.config, steps.no_proxy, tokens, on_disk)
