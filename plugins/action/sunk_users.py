"""Gives Slurm's users their homes and accounting associations, once Slurm answers."""

from __future__ import annotations

from ..module_utils._base import _wait
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube import _stuck
from ..module_utils._slurm import _slurm
from ..module_utils._slurm import _verify as _slurm_verify
from ..module_utils._slurm import _workloads as _slurm_workloads
from ..module_utils._slurm._record import Record
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._sunk.run import _associations, _homes
from ..plugin_utils._sunk.run._steps import Target


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        cluster: Target = args["cluster"]
        api = _access.connect(cluster)
        slurm = _slurm.Slurm.require(api)
        write, record, timeout = not self._task.check_mode, slurm.record, cluster["timeout"]
        homes, associations = _homes.Homes(slurm, write), _associations.Associations(slurm, write)
        names = [*record["users"], *record["leaving"]]
        try:
            found = _slurm_workloads.patiently(api, slurm.namespace, lambda: homes.look(names), timeout)
            commands = _slurm_workloads.patiently(api, slurm.namespace, associations.plan, timeout)
        except KubemeshError as error:
            if _stuck.VERDICT in str(error):
                raise
            raise KubemeshError(_slurm_verify.with_causes(api, f"After {timeout} s, {error}")) from None
        homes.make(found)
        if commands:
            # A pod that is being replaced fails a command now and then. A refusal is the same each time.
            _wait.retry(lambda: associations.apply(associations.plan()), min(timeout, 30))
        _wait.retry(associations.connect_to_uids, min(timeout, 30))
        settled: Record = {**record, **associations.left()}
        if write and settled != record:
            api.apply(_slurm.record_object(settled))
        done = [*homes.changes, *associations.changes]
        return {"changed": bool(done), "done": done, "notes": associations.notes}
