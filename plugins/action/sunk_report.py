"""Says how to get in, and writes that for SkyPilot if it is wanted."""

from __future__ import annotations

import os

from ..module_utils._base import _files
from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube._api import Api
from ..module_utils._slurm import _verify as _slurm_verify
from ..module_utils._slurm._slurm import Slurm
from ..plugin_utils._base._action import Vars, plain, readable
from ..plugin_utils._sunk.run import _login
from ..plugin_utils._sunk.run._action import SunkAction, planned


class ActionModule(SunkAction):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        plan = planned(task_vars)
        cluster, record = plan["cluster"], plan["record"]
        api = Api(cluster["kubeconfig"], cluster["context"])
        login = _slurm_verify.login_address(api, Slurm.require(api))
        user, key_file = _login.whose(list(record["users"].values()), self.own_keys(task_vars))
        results = {name: plain(task_vars.get(f"__sunk_{name}", {})) for name in ("lock", "users", "verified")}
        passed = results["verified"].get("passed")
        lines = [f"Slurm passed: {', '.join(passed)}." if passed else "Slurm was not verified."]
        lines += [f"Note: {note}" for result in results.values() for note in result.get("notes", [])]
        changed = bool(cluster["skypilot_config"] and login) and self._write(
            cluster["skypilot_config"], record["cluster_name"], login, user, key_file
        )
        stats = {
            "backend": record["backend"],
            "login": login,
            "users": list(record["users"]),
            "groups": record["groups"],
        }
        return {"changed": changed, "lines": readable([*lines, *_login.lines(login, user)]), "stats": stats}

    def _write(self, written: str, name: str, login: Vars, user: str, key_file: str) -> bool:
        path = os.path.realpath(os.path.expanduser(written))
        try:
            text = _files.read(path) or ""
            wanted = _login.skypilot_config(text, name, login, user, key_file)
            if wanted != text and not self._task.check_mode:
                _files.write(path, wanted)
        except OSError as error:
            raise KubemeshError(f"sunk_skypilot_config cannot be written: {error}") from None
        return wanted != text
