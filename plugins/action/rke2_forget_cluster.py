"""Takes the clusters with these CAs out of a kubeconfig on the controller, and deletes a file that is left empty."""

from __future__ import annotations

import os

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._operations import _reset as _operation_reset


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        path = os.path.realpath(args["path"])
        try:
            existing = _files.read(path)
            left = _operation_reset.without(existing, args["cas"])
            if left != existing and not self._task.check_mode:
                _replace(path, left)
        except OSError as error:
            return {"failed": True, "msg": f"{path} cannot be changed ({error}). Correct rke2_kubeconfig_path."}
        return {"changed": left != existing}


def _replace(path: str, text: str | None) -> None:
    if text is None:
        os.unlink(path)
    else:
        _files.write(path, text)
