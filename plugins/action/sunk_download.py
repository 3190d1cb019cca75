"""Puts Slurm's charts into the air-gap folder, and returns the images that they and our own objects start."""

from __future__ import annotations

import os
import shutil

from ..module_utils._base import _download
from ..plugin_utils._base._action import Action, Vars, local_files, plain
from ..plugin_utils._base._errors import refusal
from ..plugin_utils._sunk.plan import _air_gap as _sunk_air_gap
from ..plugin_utils._sunk.run import _fetch as _sunk_fetch
from ..plugin_utils._sunk.settings import _variables as _sunk_variables


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        written = plain(self._templar.template(task_vars.get("rke2_artifacts_dir")))
        if not written:
            return {"images": []}  # the next task says so
        settings, problems = _sunk_variables.checked(task_vars, self._templar, self._loader, downloading=True)
        if problems:
            return {"failed": True, "msg": refusal(problems)}
        inventory = plain(task_vars["__rke2_inventory"])
        plan = _sunk_air_gap.blank_plan(settings, bool({*inventory["gpu_hosts"]} & {*inventory["slurm_hosts"]}))
        charts = _sunk_fetch.Charts(settings)
        folder = _sunk_variables.charts_folder(written, local_files(task_vars, self._loader))
        changed, objects = False, [item for step in plan.steps for item in step.get("objects", [])]
        for step in charts.provide(plan.steps):
            objects += charts.render(step, _sunk_air_gap.KUBERNETES, [])
            changed |= self._keep(step["archive"], os.path.join(folder, os.path.basename(step["archive"])))
        if plan.refusals or charts.problems:
            return {"failed": True, "msg": refusal(plan.refusals + charts.problems)}
        return {"changed": changed, "images": sorted(set(_sunk_air_gap.images_in(objects)))}

    def _keep(self, archive: str, path: str) -> bool:
        changed = _download.digest(archive) != _download.digest(path)
        if changed and not self._task.check_mode:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(shutil.copyfile(archive, f"{path}.part"), path)
        return changed
