"""Waits for Flux, or for the tenants, and reports Flux's own conditions."""

from __future__ import annotations

from ..module_utils._base import _wait
from ..module_utils._base._data import Vars
from ..module_utils._kube import _stuck
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._flux import _action as _flux_action
from ..plugin_utils._flux import _status as _flux_status
from ..plugin_utils._flux._objects import ROOT_SYNC
from ..plugin_utils._flux._status import Status
from ..plugin_utils._flux._sync import Sync
from ..plugin_utils._flux.tenants import _tenants
from ..plugin_utils._flux.tenants._progress import Progress


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        settings, local = _flux_action.read(variables)
        tenants = _tenants.parse(settings, local)[0] if args.get("tenants") else None
        waiting = tenants is None or (settings["flux_tenants_wait"] and not self._task.check_mode)
        timeout = settings["flux_timeout"] if waiting else 0
        api, watch = _flux_action.connect(settings), _stuck.Watch()

        sync, progress = Sync(api), Progress(api, tenants or [], waiting)

        def look() -> list[list[Status]]:
            if tenants is None:
                return [[*_flux_status.controllers(api, watch), sync.source(), sync.kustomization(ROOT_SYNC)]]
            return progress.look()

        groups = _wait.poll(look, lambda seen: all(map(_flux_status.settled, seen)), timeout, interval=1)
        statuses = [status for group in groups for status in group]
        pending = [f"- {status}" for status in statuses if not status.ready]
        if waiting and pending:
            what = "Flux is" if tenants is None else "The tenants are"
            return {"failed": True, "msg": "\n".join([f"{what} not ready (flux_timeout is {timeout} s).", *pending])}
        lines = [str(status) for status in statuses if status.target.kind != "Deployment"]
        return {"lines": lines} if args.get("quiet") else printed(lines)
