"""Puts Flux's release into the air-gap folder, and names the images that it needs."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._flux import _action as _flux_action
from ..plugin_utils._flux import _release as _flux_release


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        settings, keep = _flux_action.read(variables)[0], not self._task.check_mode
        require(settings.problems)
        if not settings.artifacts:
            raise KubemeshError("rke2_artifacts_dir is not set. Name the folder to fill.")
        with _flux_release.fetched(settings, settings.artifacts, keep) as (flux, downloaded):
            return {"changed": downloaded, "images": _flux_release.images(_flux_release.components(flux, settings))}
