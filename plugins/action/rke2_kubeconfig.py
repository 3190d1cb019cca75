"""Copies a server's admin kubeconfig to the controller, under the cluster's own name. Run it with no_log."""

from __future__ import annotations

import base64
import os

from ..module_utils import _files, _paths
from ..plugin_utils import _kubeconfig
from ..plugin_utils._action import Action, Vars, plain
from ..plugin_utils._errors import InvalidValue


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        target = plain(args["target"])
        read = self._execute_module("ansible.builtin.slurp", {"src": _paths.KUBECONFIG}, task_vars=task_vars)
        if "content" not in read:
            return {"problems": [f"cannot read {_paths.KUBECONFIG}: {read.get('msg')}"]}
        path = os.path.realpath(target["path"])
        try:
            existing = _files.read(path)
            text = _kubeconfig.render(
                existing, [base64.b64decode(read["content"]).decode()], target["name"], target["address"]
            )
            changed = text != existing or bool(os.stat(path).st_mode & 0o077)
            if changed:
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                _files.write(path, text)
        except (InvalidValue, OSError) as error:
            return {"problems": [f"{path} was not written ({error}). Set rke2_kubeconfig_path to another file."]}
        return {"changed": changed, "problems": []}
