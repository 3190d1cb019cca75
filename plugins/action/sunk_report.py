"""Says how to get in, and writes that for SkyPilot if it is wanted."""

from __future__ import annotations

import os

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._slurm._login import Login, login_address
from ..module_utils._slurm._slurm import Slurm
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import published
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._sunk.plan import _volumes
from ..plugin_utils._sunk.run import _action as _sunk_action
from ..plugin_utils._sunk.run import _login
from ..plugin_utils._sunk.run._steps import Target


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        cluster: Target = args["cluster"]
        api, record = _access.connect(cluster), args["record"]
        login = login_address(api, Slurm.require(api))
        user, key_file = _login.whose(
            list(record["users"].values()), _sunk_action.own_keys(variables, self._play_context.private_key_file)
        )
        passed = args["passed"]
        lines = [f"Slurm passed: {', '.join(passed)}." if passed else "Slurm was not verified."]
        if args["changed"]:
            lines += [
                f"{line}." for line in _volumes.where(api.items("/api/v1/persistentvolumes"), record["namespace"])
            ]
        lines += [f"Note: {note}" for note in args["notes"]]
        path = cluster["skypilot_config"]
        changed = bool(path and login and self._write(path, record["cluster_name"], login, user, key_file))
        stats = {
            "backend": record["backend"],
            "login": login,
            "users": list(record["users"]),
            "groups": record["groups"],
        }
        return {
            "changed": changed,
            "lines": [*lines, *_login.lines(login, user)],
            **published({"kubemesh_slurm": stats}),
        }

    def _write(self, written: str, name: str, login: Login, user: str, key_file: str) -> bool:
        path = os.path.realpath(os.path.expanduser(written))
        try:
            text = _files.read(path) or ""
            wanted = _login.skypilot_config(text, name, login, user, key_file)
            if wanted != text and not self._task.check_mode:
                _files.write(path, wanted)
        except OSError as error:
            raise KubemeshError(f"sunk_skypilot_config cannot be written: {error}") from None
        return wanted != text
