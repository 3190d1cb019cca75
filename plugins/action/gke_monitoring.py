"""Applies Cloud Monitoring's objects in the cluster, and deletes those of ours that are no longer wanted."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._kube._api import path_of, title
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _differences
from ..plugin_utils._gke import _scrapes as _gke_scrapes
from ..plugin_utils._gke._action import api_of, project_of
from ..plugin_utils._monitoring._found import Found


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        project = project_of(args)
        api = api_of(project)
        plan = _gke_scrapes.plan(project, Found.read(api.items), api.get(_gke_scrapes.READER_ACCOUNT) or {})
        wanted = {path_of(item): dict(item) for item in plan.objects}
        differing = [item for path, item in wanted.items() if _differences.differs(api, api.get(path), item)]
        selector = ",".join(f"{key}={value}" for key, value in _gke_scrapes.LABELS.items())
        ours = (item for kind in _gke_scrapes.KINDS for item in api.items(f"{kind}?labelSelector={selector}"))
        stale = [item for item in ours if path_of(item) not in wanted]
        if not self._task.check_mode:
            for item in differing:
                api.apply(item)
            for item in stale:
                api.delete(path_of(item))
        changes = [("set", item) for item in differing] + [("delete", item) for item in stale]
        lines = [f"{verb} {item['kind']} {title(item)}" for verb, item in changes]
        return {"changed": bool(changes), **printed(lines + [f"Note: {note}." for note in plan.notes])}
