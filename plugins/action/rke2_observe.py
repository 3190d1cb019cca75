"""Observes one host. A host that cannot be reached stays in the play, so that the run can name it at the end."""

from __future__ import annotations

import contextlib
import socket
import time

from ansible import constants
from ansible.errors import AnsibleError

from ..module_utils._base import _paths
from ..module_utils._base._data import Config, Vars
from ..module_utils._observe import HostState, Observation
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import InvalidValue
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._rke2.run import _registers
from ..plugin_utils._rke2.settings import _config


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        if not args and variables.raw[_registers.SETTINGS]["settings"] is None:
            return {"skipped": True, "msg": "The host is not part of the cluster."}
        expected = {} if args else plain(variables.raw[_registers.SETTINGS]["settings"]["config"])
        args = args or _own_arguments(variables.raw)
        began, variables.raw = time.time(), _quiet_discovery(variables.raw)
        try:
            result = self._observe(args, expected, variables)
        except AnsibleError as error:
            return {"error": self._uncensored(variables) or _last_lines(error.message)}
        if "observed" not in result:
            return {"error": _cause(result)}
        state: HostState = result["observed"]
        several = len(state["machine"]["addresses"]) > 1 and not state["rke2"]["agent_data"]
        observed: Observation = {
            **state,
            # The host's clock was read at some moment during the call, which bounds its offset from ours.
            "clock": [state["time"] - time.time(), state["time"] - began],
            "reached_at": _resolve(self._play_context.remote_addr) if several else [],
        }
        return {"observed": observed, "ansible_facts": result.get("ansible_facts", {})}

    def _observe(self, args: Vars, expected: Config, variables: Variables) -> Vars:
        """Where to look depends on the host's config. If that is not as expected, the host is asked once more."""
        data_dir = args.get("data_dir", _paths.DEFAULT_DATA_DIR)
        reading = _config.reading(expected, data_dir)
        result = self.module("kubemesh.cluster.rke2_observe", {**args, "reading": reading}, variables)
        with contextlib.suppress(InvalidValue, KeyError):  # the plan names a damaged file; `work`, a failed module
            actual = _config.reading(_config.effective(plain(result["observed"]["rke2"]["files"])), data_dir)
            if actual != reading:
                again = self.module("kubemesh.cluster.rke2_observe", {**args, "reading": actual}, variables)
                return {**again, "ansible_facts": result.get("ansible_facts", {})}
        return result

    def _uncensored(self, variables: Variables) -> str:
        """Under no_log, SSH's error is withheld. A call that carries no secret fails the same way, and can say why."""
        self._connection._play_context.no_log = False
        try:
            self.module("ansible.builtin.ping", {}, variables)
        except AnsibleError as error:
            return _last_lines(error.message)
        return ""


def _own_arguments(task_vars: Vars) -> Vars:
    """For a host of this run. As templates in the task, these would cost more than the rest of its work here."""
    own, inventory = task_vars[_registers.SETTINGS], task_vars["__rke2_inventory"]
    return {
        **({"data_dir": plain(folder)} if (folder := own["settings"]["config"].get("data-dir")) else {}),
        "gpu_host": task_vars["inventory_hostname"] in inventory["gpu_hosts"],
        "gpu_cluster": bool(inventory["gpu_hosts"]),
        "needed_files": plain(own["needed_files"]),
        "host_files": plain(list(own["settings"]["values"]["rke2_host_files"])),
        "lists": plain(inventory["lists"]),
    }


def _quiet_discovery(task_vars: Vars) -> Vars:
    """Any Python 3.9 will do, so Ansible's warning about the one it found says nothing. Later tasks reuse the find."""
    if constants.config.get_config_value("INTERPRETER_PYTHON", variables=task_vars) != "auto":
        return task_vars
    return {**task_vars, "ansible_python_interpreter": "auto_silent"}


def _last_lines(text: str, count: int = 1) -> str:
    return " ".join(line.strip() for line in str(text).strip().splitlines()[-count:])


def _cause(result: Vars) -> str:
    """Never the module's stdout, which may hold secrets. From ansible-core 2.19 on, a crash comes with no `msg`."""
    crash = getattr(getattr(result.get("exception"), "event", None), "msg", "the module failed")
    return f"{_last_lines(result.get('msg') or crash, 3)} {_last_lines(result.get('module_stderr', ''), 6)}".strip()


def _resolve(address: str) -> list[str]:
    try:
        return sorted({str(found[4][0]) for found in socket.getaddrinfo(address, None)})
    except (OSError, UnicodeError):
        return []
