"""Observes the cluster and plans Slurm, or its removal."""

from __future__ import annotations

import os
import secrets

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube._api import Api
from ..plugin_utils._base import _variable_names
from ..plugin_utils._base._action import Planner
from ..plugin_utils._base._errors import InvalidValue, Refused, refusal, require, some
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._base.kube._helm import Helm
from ..plugin_utils._rke2 import _cluster_access
from ..plugin_utils._sunk.plan import _air_gap, _observe, _plan, _removal
from ..plugin_utils._sunk.plan._stages import Plan
from ..plugin_utils._sunk.run import _action as _sunk_action
from ..plugin_utils._sunk.run import _fetch, _login
from ..plugin_utils._sunk.run._steps import target
from ..plugin_utils._sunk.settings import _variables as _sunk_variables
from ..plugin_utils._sunk.settings._types import Settings
from ..plugin_utils._sunk.values import _nodes


class ActionModule(Planner):
    def work(self, args: Vars, variables: Variables) -> Vars:
        settings, problems = _sunk_variables.checked(variables, args["platform"])
        require(problems)
        _variable_names.warn(variables.names())
        access, where = _sunk_variables.access_of(settings), []
        if os.path.isfile(access["kubeconfig"]):
            try:
                api = _access.connect(access)
                where = [_access.line(api, access)]
                plan = self._plan(api, settings, args["remove"], variables)
            except (KubemeshError, InvalidValue) as error:
                plan = Plan(refusals=[f"Slurm cannot be planned: {error}"])
        elif self._task.check_mode and _cluster_access.has_work(variables):
            plan = self._preview(settings, variables)
        else:
            fix = "Run site.yml first, or set sunk_kubeconfig." if settings["members"] else "Correct sunk_kubeconfig."
            plan = Plan(refusals=[f"There is no kubeconfig at {access['kubeconfig']}. {fix}"])
        if plan.refusals:
            raise Refused("\n".join([*where, refusal(plan.refusals)]))
        kinds = [not settings["sunk_home_claim"], *("nfs" in mount for mount in settings["sunk_mounts"])]
        return {
            "shown": to_show([*where, *plan.lines], bool(plan.stages or plan.later), plan.diffs),
            "stages": plan.stages,
            "record": plan.record,
            "cluster": target(settings),
            "nfs": {
                "hosts": _cluster_access.in_service(
                    variables, settings["members"] if plan.record and any(kinds) else []
                ),
                "server": not (settings["sunk_home_nfs"] or settings["sunk_home_claim"]),
            },
        }

    def _preview(self, settings: Settings, variables: Variables) -> Plan:
        """For check mode, where the cluster or its charts are not there yet."""
        gpus = bool(settings["hosts"].keys() & {*_cluster_access.gpu_hosts(variables)})
        installs = [step["say"] for step in _air_gap.blank_plan(settings, gpus).steps if step["do"] == "install"]
        return Plan(
            later=installs,
            notes=["Slurm would be installed. Its size and its storage are chosen once the cluster runs."],
        )

    def _plan(self, api: Api, settings: Settings, remove: bool, variables: Variables) -> Plan:
        seen = _observe.observe(api, Helm(**_sunk_variables.access_of(settings)))
        if remove:
            return _removal.make(settings, seen, api.items)
        if self._task.check_mode and not seen.installed and _cluster_access.changes_charts(variables):
            return self._preview(settings, variables)
        if self._task.check_mode and _cluster_access.has_work(variables):
            joining = _nodes.of_hosts(settings["hosts"], seen.nodes)[1]
            if joining:
                # Its size is known only once it has joined, and the rest of the plan follows from that.
                return Plan(
                    later=[f"add {some(joining)} to Slurm"], notes=["Slurm is planned once the nodes have joined."]
                )
        user = _login.first_user(_sunk_action.own_keys(variables, self._play_context.private_key_file))
        plan, charts = _plan.make(settings, seen, user, secrets.token_hex(24)), _fetch.Charts(settings)
        charts.try_out(plan.steps, seen.version, seen.apis)
        return Plan(refusals=charts.problems) if charts.problems else plan
