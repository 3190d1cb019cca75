"""Observes one host. A host that cannot be reached stays in the play, so that the run can name it at the end."""

from __future__ import annotations

import socket
import time

from ansible.errors import AnsibleError

from ..plugin_utils._action import Action, Vars


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        began = time.time()
        try:
            result = self._execute_module("kubemesh.cluster.rke2_observe", dict(args), task_vars=task_vars)
        except AnsibleError as error:
            return {"error": self._uncensored(task_vars) or _last_line(error.message)}
        if "observed" not in result:
            detail = result.get("module_stderr") or result.get("module_stdout") or ""
            return {"error": f"{_last_line(result.get('msg', ''))} {_last_line(detail)}".strip()}
        observed = result["observed"]
        # The host's clock was read at some moment during the call, which bounds its offset from ours.
        observed["clock"] = [observed["time"] - time.time(), observed["time"] - began]
        several = len(observed["machine"]["addresses"]) > 1 and not observed["rke2"]["agent_data"]
        observed["reached_at"] = _resolve(self._play_context.remote_addr) if several else []
        return {"observed": observed, "ansible_facts": result.get("ansible_facts", {})}

    def _uncensored(self, task_vars: Vars) -> str:
        """Under no_log, SSH's error is withheld. A call that carries no secret fails the same way, and can say why."""
        self._connection._play_context.no_log = False
        try:
            self._execute_module("ansible.builtin.ping", {}, task_vars=task_vars)
        except AnsibleError as error:
            return _last_line(error.message)
        return ""


def _last_line(text: str) -> str:
    return next(iter(str(text).strip().splitlines()[-1:]), "")


def _resolve(address: str) -> list[str]:
    try:
        return sorted({str(found[4][0]) for found in socket.getaddrinfo(address, None)})
    except (OSError, UnicodeError):
        return []
