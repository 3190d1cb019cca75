"""diagnose.yml on the controller. Nothing that it returns holds a secret."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import readable
from ..plugin_utils._base._variables import Variables, plain
from ..plugin_utils._diagnose import _bundle, _case, _causes, _redaction
from ..plugin_utils._rke2.run._registers import cluster_of


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        case = _case.Case(cluster_of(variables))
        if args["step"] == "ask":
            return {"questions": case.questions()}
        case.take(
            {answer["item"]["key"]: answer for answer in plain(variables.raw["__rke2_outside"].get("results", []))}
        )
        own = variables.registered(case.cluster.inventory.settings, "__rke2_evidence")
        case.take({host: found.get("__rke2_evidence", {}) for host, found in own.items()})
        redact = _redaction.redactor(_redaction.known_secrets(case))
        causes = list(map(redact, _causes.find(case)))
        lines = [f"{len(causes)} found:", *(f"- {cause}" for cause in causes)] if causes else ["Nothing is wrong."]
        path = "" if self._task.check_mode else _bundle.write(case, lines, redact)
        lines += _bundle.closing_lines(case, path)
        return {"lines": readable(lines), "stats": {"healthy": not causes, "causes": causes, "bundle": path}}
