"""Puts Slurm's charts into the air-gap folder, and returns the images that they and our own objects start."""

from __future__ import annotations

import os
import shutil

from ..module_utils._base import _download
from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._sunk.plan import _air_gap as _sunk_air_gap
from ..plugin_utils._sunk.run import _fetch as _sunk_fetch
from ..plugin_utils._sunk.settings import _variables as _sunk_variables


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        artifacts = _sunk_variables.rke2_of(variables).artifacts_dir
        if not artifacts:
            return {"images": []}  # the next task says so
        settings, problems = _sunk_variables.checked(variables, {}, downloading=True)
        require(problems)
        plan = _sunk_air_gap.blank_plan(settings, args["gpus"])
        charts, folder = _sunk_fetch.Charts(settings), _sunk_variables.charts_folder(artifacts)
        changed, objects = False, plan.objects
        for step in charts.provide(plan.steps):
            objects += charts.render(step, _sunk_air_gap.KUBERNETES, [])
            changed |= self._keep(step["archive"], os.path.join(folder, os.path.basename(step["archive"])))
        require(plan.refusals + charts.problems)
        # Backups run in MySQL's image, also where the database is external.
        return {
            "changed": changed,
            "images": sorted({*_sunk_air_gap.images_in(objects), settings["sunk_images"]["mysql"]}),
        }

    def _keep(self, archive: str, path: str) -> bool:
        changed = _download.digest(archive) != _download.digest(path)
        if changed and not self._task.check_mode:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(shutil.copyfile(archive, f"{path}.part"), path)
        return changed
