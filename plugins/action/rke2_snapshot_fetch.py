"""Copies a snapshot and its token to the controller. Run it with no_log; a problem is returned, not raised."""

from __future__ import annotations

import base64
import os
import tempfile

from ansible.errors import AnsibleError

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._operations import _snapshot_file
from ..module_utils._rke2 import _backups
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._rke2.run._progress import failure_text


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        path = os.path.join(args["dest"], os.path.basename(args["src"]))
        try:
            self._copy(dict(args), path, variables)
        except (AnsibleError, KubemeshError, OSError) as error:
            return {"problem": f"{args['src']} was taken, and could not be copied to {path}: {error}"}
        return {"changed": True, "path": path}

    def _copy(self, args: Vars, path: str, variables: Variables) -> None:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with tempfile.TemporaryFile(dir=os.path.dirname(path)) as stream:
            answer: Vars = {"more": True}
            while answer["more"]:
                piece = {**args, "offset": stream.tell()}
                answer = self.module("kubemesh.cluster.rke2_snapshot_fetch", piece, variables)
                if "piece" not in answer:
                    # Only the message: the output of a module that was cut off would hold a part of the snapshot.
                    raise KubemeshError(failure_text({"msg": answer.get("msg")}))
                stream.write(base64.b64decode(answer["piece"]))
            token = plain(answer["token"])
            if not token or _backups.token_id(token) not in _snapshot_file.describe(stream)["bootstrap"]:
                raise KubemeshError("this server's token does not open it. Finish the rotation with rotate_token.yml.")
            _files.write(path + _backups.BESIDE, _backups.dump(token))
            stream.seek(0)
            _files.write(path, stream)
