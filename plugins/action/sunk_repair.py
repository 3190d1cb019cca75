"""Puts right what the charts leave undone on compute nodes, and lifts our drains."""

from __future__ import annotations

from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube._api import Api
from ..module_utils._slurm import _verify as _slurm_verify
from ..module_utils._slurm._slurm import Slurm
from ..plugin_utils._base._action import Action, Vars
from ..plugin_utils._sunk.run._action import planned
from ..plugin_utils._sunk.run._repair import Repair


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        cluster = planned(task_vars)["cluster"]
        api = Api(cluster["kubeconfig"], cluster["context"])
        repair = Repair(api, Slurm.require(api), cluster["timeout"], cluster["drain_timeout"], cluster["kill_jobs"])
        try:
            done = repair.run(write=not self._task.check_mode)
        except KubemeshError as error:
            raise KubemeshError(_slurm_verify.with_causes(api, str(error))) from None
        return {"changed": bool(done), "done": done}
