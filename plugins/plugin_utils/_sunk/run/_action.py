"""What Slurm's actions share."""

from __future__ import annotations

import contextlib
import importlib

from ..._base._action import Action, Vars, plain
from ..settings import _variables
from ..settings._settings import Settings
from . import _login

# It takes seconds to load. Done here, that is once in Ansible's main process, and not in each task's own.
with contextlib.suppress(ImportError):
    for part in ("config", "dynamic", "stream", "client.api.core_v1_api"):
        importlib.import_module(f"kubernetes.{part}")


class SunkAction(Action):
    def settings(self, task_vars: Vars) -> tuple[Settings, list[str]]:
        return _variables.checked(task_vars, self._templar, self._loader)

    def own_keys(self, task_vars: Vars) -> list[tuple[str, str]]:
        named = task_vars.get("ansible_ssh_private_key_file") or task_vars.get("ansible_private_key_file")
        return list(_login.own_keys(plain(self._templar.template(named)) or self._play_context.private_key_file))


def planned(task_vars: Vars) -> Vars:
    found: Vars = plain(task_vars["__sunk_planned"])
    return found
