"""Puts right what the charts leave undone on compute nodes, and lifts our drains."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._slurm import _verify as _slurm_verify
from ..module_utils._slurm._slurm import Slurm
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._sunk.run._repair import Repair, save_state
from ..plugin_utils._sunk.run._steps import Target


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        cluster: Target = args["cluster"]
        api = _access.connect(cluster)
        slurm = Slurm.require(api)
        repair = Repair(api, slurm, cluster)
        try:
            if args.get("save_state") and not self._task.check_mode:
                save_state(api, slurm, cluster["timeout"])
            done = repair.run(write=not self._task.check_mode)
        except KubemeshError as error:
            raise KubemeshError(_slurm_verify.with_causes(api, str(error))) from None
        return {"changed": bool(done), "done": done}
