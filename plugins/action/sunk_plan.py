"""Observes the cluster and plans Slurm, or its removal. The result holds secrets; problems are returned, not raised."""

from __future__ import annotations

import os
import secrets
from dataclasses import asdict

from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube._api import Api
from ..plugin_utils._base._action import Vars
from ..plugin_utils._base._errors import InvalidValue
from ..plugin_utils._base.kube._helm import Helm
from ..plugin_utils._sunk.plan import _observe as _sunk_observe
from ..plugin_utils._sunk.plan import _plan as _sunk_plan
from ..plugin_utils._sunk.plan import _removal as _sunk_removal
from ..plugin_utils._sunk.plan._stages import Plan
from ..plugin_utils._sunk.run import _fetch as _sunk_fetch
from ..plugin_utils._sunk.run import _login
from ..plugin_utils._sunk.run._action import SunkAction
from ..plugin_utils._sunk.settings._settings import Settings

_PASSED_ON = ("kubeconfig", "context", "timeout", "drain_timeout", "kill_jobs", "test_jobs", "skypilot_config")


class ActionModule(SunkAction):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        settings, problems = self.settings(task_vars)
        try:
            plan = Plan(refusals=problems) if problems else self._plan(settings, bool(args.get("remove")), task_vars)
        except (KubemeshError, InvalidValue) as error:
            plan = Plan(refusals=[f"Slurm cannot be planned: {error}"])
        hosts = settings["members"] if plan.record and not settings["sunk_home_claim"] else []
        return {
            **asdict(plan),
            "cluster": {key: settings[f"sunk_{key}"] for key in _PASSED_ON},
            "nfs": {"hosts": hosts, "server": not settings["sunk_home_nfs"]},
        }

    def _plan(self, settings: Settings, remove: bool, task_vars: Vars) -> Plan:
        where = settings["sunk_kubeconfig"], settings["sunk_context"]
        if not os.path.isfile(where[0]):
            if self._task.check_mode and task_vars.get("__rke2_planned", {}).get("plan", {}).get("has_work"):
                return Plan(notes=["Slurm would be installed. It is sized from the nodes, once the cluster runs."])
            fix = "Run site.yml first, or set sunk_kubeconfig." if settings["members"] else "Correct sunk_kubeconfig."
            return Plan(refusals=[f"There is no kubeconfig at {where[0]}. {fix}"])
        api = Api(*where)
        seen = _sunk_observe.observe(api, Helm(*where))
        if remove:
            return _sunk_removal.make(settings, seen, api.items)
        plan = _sunk_plan.make(settings, seen, _login.first_user(self.own_keys(task_vars)), secrets.token_hex(24))
        charts = _sunk_fetch.Charts(settings)
        for step in charts.provide(plan.steps):
            # What SUNK's own charts ask of a live cluster is unknown.
            if not (settings["sunk_backend"] == "sunk" and step["key"] in ("operator", "slurm")):
                charts.render(step, seen.version, seen.apis)
        return Plan(refusals=charts.problems) if charts.problems else plan
