"""Observes one host. Run it with no_log, which it lifts to say why a host cannot be observed."""

from __future__ import annotations

import contextlib
import socket
import time

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.release import __version__
from ansible.utils.display import Display

from ..module_utils._base import _paths, _secrets
from ..module_utils._base._data import Config, Vars
from ..module_utils._observe import HostState, Observation
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import InvalidValue
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._rke2.run import _registers
from ..plugin_utils._rke2.settings import _config, _shapes
from ..plugin_utils._rke2.settings._settings import Settings


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        may_be_off = bool(args) or "__rke2_hosts_may_be_off" in variables.raw
        expected: Config = {}
        if not args:
            if variables.raw["inventory_hostname"] not in variables.raw[_registers.INVENTORY]["hosts"]:
                return {"msg": "The host is not part of the cluster."}
            own = _registers.own_settings(variables)
            may_be_off = may_be_off or own["rke2_maintenance"]
            expected, args = own.config, _own_arguments(own, variables.raw)
        began, variables.raw = time.time(), _quiet_discovery(variables.raw)
        try:
            result = self._observe(args, expected, variables)
        except AnsibleError as error:
            lost = isinstance(error, AnsibleConnectionFailure) and not self._task.run_once
            kind = "unreachable" if lost else "failed"
            return self._unseen(kind, self._uncensored(variables) or _last_lines(error.message), may_be_off, variables)
        if "observed" not in result:
            return self._unseen("failed", _cause(result), may_be_off, variables)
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

    def _unseen(self, kind: str, cause: str, may_be_off: bool, variables: Variables) -> Vars:
        """The result holds no secret. A host that may be off stays in the play, and any other leaves it."""
        task, cause = self._task, _secrets.blanked(cause)
        task.no_log = False
        if may_be_off:
            task.ignore_errors = task.ignore_unreachable = True
        if __version__.startswith("2.18."):  # which has read no_log already
            Display().error(f"{task.delegate_to or variables.raw['inventory_hostname']}: {cause}", wrap_text=False)
        self._connection._shell.tmpdir = None  # or Ansible would connect again to remove it
        return {kind: True, "msg": cause}

    def _uncensored(self, variables: Variables) -> str:
        """Under no_log, SSH's error is withheld. A call that carries no secret fails the same way, and can say why."""
        self._connection._play_context.no_log = False
        try:
            self.module("ansible.builtin.ping", {}, variables)
        except AnsibleError as error:
            return _last_lines(error.message)
        return ""


def _own_arguments(own: Settings, task_vars: Vars) -> Vars:
    """For a host of this run. As templates in the task, these would cost more than the rest of its work here."""
    inventory = task_vars[_registers.INVENTORY]
    return {
        "data_dir": own.data_dir,
        "gpu_host": task_vars["inventory_hostname"] in inventory["gpu_hosts"],
        "gpu_cluster": bool(inventory["gpu_hosts"]),
        "needed_files": _shapes.needed_files(own.config),
        "host_files": list(own["rke2_host_files"]),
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
