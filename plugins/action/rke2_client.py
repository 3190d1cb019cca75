"""Grants or revokes a client's access, and keeps its file. Run it with no_log; a problem is returned, not raised."""

from __future__ import annotations

import os
import time

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import InvalidValue
from ..plugin_utils._base._output import readable
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._operations import _client as _operation_client


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        access, file = args["access"], args["file"]
        try:
            return self._reconcile({**access, "data_dir": args["data_dir"]}, file, variables)
        except (InvalidValue, OSError) as error:
            return {"problem": f"{file['path']} was not written ({error}). Set rke2_client_path to another file."}

    def _reconcile(self, access: Vars, file: _operation_client.ClientFile, variables: Variables) -> Vars:
        path, dry = file["path"], self._task.check_mode
        existing = _files.read(path) if path else None
        token = _operation_client.token_in(existing, file)
        result = self.module("kubemesh.cluster.rke2_client", {**access, "token": token}, variables)
        if "changes" not in result:
            return {"problem": str(result.get("msg"))}
        changes, expires = plain(result["changes"]), None
        if access["state"] == "revoked" and existing is not None:
            changes.append(f"delete {path}")
            if not dry:
                os.unlink(path)
        elif access["state"] == "present":
            text = _operation_client.render(file, access["namespace"], plain(result.get("token")) or token)
            expires = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(result["expires"]))
            if changes or text != existing or os.stat(path).st_mode & 0o077:
                changes.append(f"write {path}")
                if not dry:
                    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                    _files.write(path, text)
        lines = [f"{'To do' if dry else 'Done'}: {', '.join(changes)}." if changes else "Nothing to change."]
        return {
            "changed": bool(changes),
            "closing": readable(lines + ([f"The token in {path} ends at {expires}."] if expires else [])),
            "stats": {"name": access["name"], "state": access["state"], "path": path, "expires": expires},
        }
