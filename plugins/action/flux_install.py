"""Installs Flux and connects it to the repository."""

from __future__ import annotations

from ..module_utils._kube._client import Unreachable
from ..plugin_utils._base._action import Vars
from ..plugin_utils._flux import _action as _flux_action
from ..plugin_utils._flux import _changes as _flux_changes
from ..plugin_utils._flux import _install as _flux_install
from ..plugin_utils._flux import _release as _flux_release


class ActionModule(_flux_action.FluxAction):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        settings = _flux_action.with_lock(self.read(task_vars)[0], task_vars, self._templar)
        check_mode = self._task.check_mode
        _flux_action.require(_flux_action.install_problems(settings))
        title = f"Flux {settings['flux_version']} for {settings['flux_git_path']} of {settings['flux_git_url']}"
        try:
            api = _flux_action.connect(settings)
            with _flux_release.program(settings, check_mode) as flux:
                components = _flux_release.components(flux, settings)
            changes, notes = _flux_install.plan(api, settings, components)
            if not check_mode:
                _flux_changes.carry_out(api, changes, settings["flux_timeout"])
        except Unreachable:
            # In check mode, site.yml has neither built the cluster nor written its kubeconfig.
            if check_mode and task_vars.get("__rke2_planned", {}).get("plan", {}).get("has_work"):
                return self.shown([title, "would be applied once the cluster can be reached"], True, wait=False)
            raise
        wait = settings["flux_wait"] and not check_mode
        if not changes and not notes:
            return {"wait": wait}
        return self.shown([title, *changes.lines(), *notes], bool(changes), wait=wait)
