"""Gives Slurm's users their homes and accounting associations, once Slurm answers."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube import _stuck
from ..module_utils._slurm import _slurm
from ..module_utils._slurm import _verify as _slurm_verify
from ..module_utils._slurm import _workloads as _slurm_workloads
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._sunk.run import _associations
from ..plugin_utils._sunk.run._steps import Target


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        cluster: Target = args["cluster"]
        api = _access.connect(cluster)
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
