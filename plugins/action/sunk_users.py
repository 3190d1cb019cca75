"""Gives Slurm's users their homes and accounting associations, once Slurm answers."""

from __future__ import annotations

from ..module_utils import _slurm, _slurm_users, _slurm_verify, _slurm_workloads, _stuck
from ..module_utils._errors import KubemeshError
from ..module_utils._slurm_api import Api
from ..plugin_utils._action import Action, Vars
from ..plugin_utils._sunk_action import planned


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        cluster = planned(task_vars)["cluster"]
        api = Api(cluster["kubeconfig"], cluster["context"])
        slurm = _slurm.Slurm.require(api)
        users, record = _slurm_users.Users(slurm, write=not self._task.check_mode), slurm.record
        names, timeout = [*record["users"], *record["leaving"]], cluster["timeout"]
        try:
            found = _slurm_workloads.patiently(api, slurm.namespace, lambda: users.look(names), timeout)
            _slurm_workloads.patiently(api, slurm.namespace, users.accounting, timeout)
        except KubemeshError as error:
            if _stuck.VERDICT in str(error):
                raise
            raise KubemeshError(_slurm_verify.with_causes(api, f"After {timeout} s, {error}")) from None
        users.homes(found)
        if users.write and users.busy != record["leaving"]:
            api.apply(_slurm.record_object({**record, "leaving": users.busy}))
        return {"changed": bool(users.changes), "done": users.changes, "notes": users.notes}
