"""Gives Slurm's users their homes and accounting associations, once Slurm answers."""

from __future__ import annotations

from ..module_utils import _slurm, _slurm_users, _slurm_verify, _wait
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
        try:
            found = _wait.retry(lambda: users.look([*record["users"], *record["leaving"]]), cluster["timeout"])
            _wait.retry(users.accounting, cluster["timeout"])
        except KubemeshError as error:
            raise KubemeshError(_slurm_verify.with_causes(api, f"After {cluster['timeout']} s, {error}")) from None
        users.homes(found)
        if users.write and users.busy != record["leaving"]:
            api.apply(_slurm.record_object({**record, "leaving": users.busy}))
        return {"changed": bool(users.changes), "done": users.changes, "notes": users.notes}
