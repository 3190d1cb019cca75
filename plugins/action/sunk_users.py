"""Gives Slurm's users their homes and accounting associations, once Slurm answers."""

from __future__ import annotations

from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube import _stuck
from ..module_utils._kube._api import Api
from ..module_utils._slurm import _slurm
from ..module_utils._slurm import _verify as _slurm_verify
from ..module_utils._slurm import _workloads as _slurm_workloads
from ..plugin_utils._base._action import Action, Vars
from ..plugin_utils._sunk.run import _associations
from ..plugin_utils._sunk.run._action import planned


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        cluster = planned(task_vars)["cluster"]
        api = Api(cluster["kubeconfig"], cluster["context"])
        slurm = _slurm.Slurm.require(api)
        users, record = _associations.Users(slurm, write=not self._task.check_mode), slurm.record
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
