"""Plans what installs Flux and connects it to the repository."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._kube._client import Unreachable
from ..plugin_utils._base import _variable_names
from ..plugin_utils._base._action import Planner
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._flux import _action as _flux_action
from ..plugin_utils._flux import _changes as _flux_changes
from ..plugin_utils._flux import _install as _flux_install
from ..plugin_utils._flux import _release as _flux_release
from ..plugin_utils._rke2 import _cluster_access


class ActionModule(Planner):
    def work(self, args: Vars, variables: Variables) -> Vars:
        settings = _flux_action.with_lock(_flux_action.read(variables)[0], variables)
        check_mode = self._task.check_mode
        require(_flux_action.install_problems(settings))
        _variable_names.warn(variables.names())
        title = f"Flux {settings['flux_version']} for {settings['flux_git_path']} of {settings['flux_git_url']}"
        try:
            api = _flux_action.connect(settings)
            with _flux_release.program(settings, check_mode) as flux:
                components = _flux_release.components(flux, settings)
            changes, notes = _flux_install.plan(api, settings, components)
        except Unreachable:
            # In check mode, site.yml has neither built the cluster nor written its kubeconfig.
            if check_mode and _cluster_access.has_work(variables):
                lines = [title, "would be applied once the cluster can be reached"]
                return {"shown": to_show(lines, True), "work": None, "wait": False}
            raise
        lines = [title, _access.line(api, settings.access), *(changes.lines() or ["Nothing to change."]), *notes]
        return {
            "shown": to_show(lines, bool(changes)),
            "work": _flux_changes.work(changes, settings.access, settings["flux_timeout"]) if changes else None,
            "wait": settings["flux_wait"] and not check_mode,
        }
