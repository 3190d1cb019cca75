"""Decides a day-2 operation, once. Run it with no_log: beside the steps, it returns the secrets that they need."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Callable

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._operations import _restore
from ..module_utils._rke2 import _backups
from ..plugin_utils._base._action import Planner
from ..plugin_utils._base._errors import InvalidValue, grouped, require
from ..plugin_utils._base._output import readable
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._operations import _client as _operation_client
from ..plugin_utils._operations import _describe, _encryption_key, _operation
from ..plugin_utils._operations import _remove as _operation_remove
from ..plugin_utils._operations import _reset as _operation_reset
from ..plugin_utils._operations import _restore as _operation_restore
from ..plugin_utils._operations import _rotate as _operation_rotate
from ..plugin_utils._operations import _snapshot as _operation_snapshot
from ..plugin_utils._rke2.plan._state import Cluster, Findings
from ..plugin_utils._rke2.run import _lease_identity
from ..plugin_utils._rke2.run._registers import cluster_of


class ActionModule(Planner):
    def work(self, args: Vars, variables: Variables) -> Vars:
        cluster, findings = cluster_of(variables), Findings()
        identity = _lease_identity.of(os.getppid())  # this is a worker of the run
        controller = _operation.Controller(_files.read, _lease_identity.is_dead, identity)
        operations: dict[str, Callable[[Cluster, _operation.Controller, Findings], _operation.Operation]] = {
            "snapshot": _operation_snapshot.decide,
            "look": _operation_restore.look,
            "restore": lambda *__: _operation_restore.decide(
                cluster, controller, findings, _answers(cluster, variables)
            ),
            "remove_node": _operation_remove.decide,
            "reset": _operation_reset.decide,
            "rotate_token": _operation_rotate.token,
            "rotate_certs": _operation_rotate.certificates,
            "rotate_encryption_key": _encryption_key.decide,
            "describe": _describe.decide,
            "kubeconfig": _operation_client.decide,
        }
        if args["name"] not in operations:
            raise KubemeshError(f'There is no operation "{args["name"]}". Use one of: {", ".join(operations)}.')
        operation = _operation.Operation()
        try:
            _operation.identify(cluster)
            operation = operations[args["name"]](cluster, controller, findings)
        except (InvalidValue, KubemeshError, OSError) as error:
            findings.refuse(None, str(error))
        require(grouped(findings.refusals))
        lines = operation.lines and [_operation.api_line_of(cluster), *operation.lines]
        return {
            **asdict(operation),
            "shown": to_show(
                lines + [f"Note: {note}" for note in grouped(findings.notes)], operation.has_work and bool(lines)
            ),
            "closing": readable(operation.closing),
            "timeout": cluster.leading["rke2_timeout"],
        }


def _answers(cluster: Cluster, variables: Variables) -> _operation_restore.Answers:
    answers = {answer["item"]["host"]: answer for answer in plain(variables.raw["__rke2_looked"]["results"])}
    if path := _operation_restore.local_path(cluster):
        found = _restore.look(path, None, "") or {"source": path, "problem": "there is no such file"}
        token = _backups.load(path + _backups.BESIDE)
        answers[_operation_restore.CONTROLLER] = {**found, "tokens": [token] if token else []}
    return answers
