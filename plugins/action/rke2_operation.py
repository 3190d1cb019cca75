"""Decides a day-2 operation, once. Run it with no_log: beside the steps, it returns the secrets that they need."""

from __future__ import annotations

import functools
import os
from dataclasses import asdict
from typing import Any

from ..module_utils._base import _files
from ..module_utils._base._errors import KubemeshError
from ..module_utils._operations import _restore
from ..module_utils._rke2 import _backups
from ..plugin_utils._base._action import Action, Vars, cluster_of, plain, readable
from ..plugin_utils._base._errors import InvalidValue, grouped, refusal
from ..plugin_utils._operations import _client as _operation_client
from ..plugin_utils._operations import _operation
from ..plugin_utils._operations import _remove as _operation_remove
from ..plugin_utils._operations import _reset as _operation_reset
from ..plugin_utils._operations import _restore as _operation_restore
from ..plugin_utils._operations import _rotate as _operation_rotate
from ..plugin_utils._operations import _snapshot as _operation_snapshot
from ..plugin_utils._rke2.plan._state import Cluster, Findings
from ..plugin_utils._rke2.run import _lease_identity

OPERATIONS = {
    "snapshot": _operation_snapshot.decide,
    "look": _operation_restore.look,
    "remove_node": _operation_remove.decide,
    "reset": _operation_reset.decide,
    "rotate_token": _operation_rotate.token,
    "rotate_certs": _operation_rotate.certificates,
    "kubeconfig": _operation_client.decide,
}


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        cluster, findings = cluster_of(task_vars, self._templar), Findings()
        controller = _operation.Controller(_files.read, _lease_identity.is_dead)
        operation = _operation.Operation()
        try:
            _operation.identify(cluster)
            decide = OPERATIONS.get(args["name"]) or functools.partial(
                _operation_restore.decide, answers=_answers(cluster, task_vars)
            )
            operation = decide(cluster, controller, findings)
        except (InvalidValue, KubemeshError, OSError) as error:
            findings.refuse(None, str(error))
        if findings.refusals:
            return {"refusal": refusal(grouped(findings.refusals))}
        if operation.lease:
            operation.lease["identity"] = _lease_identity.of(os.getppid())  # this is a worker; its parent is the run
        notes = [f"Note: {note}" for note in grouped(findings.notes)]
        return {
            **asdict(operation),
            "lines": readable(operation.lines + notes),
            "closing": readable(operation.closing),
            "timeout": cluster.leading["rke2_timeout"],
            "refusal": "",
        }


def _answers(cluster: Cluster, task_vars: Vars) -> dict[str, dict[str, Any]]:
    answers = {answer["item"]["host"]: answer for answer in plain(task_vars["__rke2_looked"]["results"])}
    if path := _operation_restore.local_path(cluster):
        found = _restore.look(path, None, "") or {"source": path, "problem": "there is no such file"}
        token = _backups.load(path + _backups.BESIDE)
        answers[_operation_restore.CONTROLLER] = {**found, "tokens": [token] if token else []}
    return answers
