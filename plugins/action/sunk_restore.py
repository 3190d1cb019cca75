"""Checks a backup of Slurm and shows the plan or, given the backup's `name`, loads it."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._sunk.operations import _restore, _site


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        site = _site.find(variables)
        if not args.get("name"):
            try:
                name, lines = _restore.check(site, self._task.check_mode)
            except OSError as error:
                raise KubemeshError(f"Nothing was changed: {error}") from None
            return {"changed": self._task.check_mode, "name": name, **printed(lines)}
        loading = _restore.Loading(site, args["name"])
        try:
            loading.run()
        except (OSError, KubemeshError) as error:
            raise KubemeshError(
                f"The restore did not finish: {error}\nFix that, and run the same command again."
            ) from None
        return {"changed": True, "notes": loading.notes}
