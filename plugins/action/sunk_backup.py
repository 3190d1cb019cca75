"""Backs Slurm up."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._local_files import lost_with_a_job
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2 import _cluster_access
from ..plugin_utils._sunk.operations import _backup, _site


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        site = _site.find(variables)
        if _cluster_access.is_job(variables) and not site.settings["sunk_backup_mount"]:
            require(filter(None, [lost_with_a_job("sunk_backup_dir", site.settings["sunk_backup_dir"])]))
        if self._task.check_mode:
            return {"changed": True, **printed(_backup.lines(site))}
        try:
            name, lines = _backup.run(site)
        except (OSError, KubemeshError) as error:
            raise KubemeshError(f"No backup was made: {error}") from None
        return {"changed": True, "name": name, **printed([site.line, *lines])}
