"""Deletes the cluster's LoadBalancer Services ahead of the cluster. A cluster that does not answer still goes."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._gke._action import api_of, project_of
from ..plugin_utils._gke.project import _teardown as _gke_teardown


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        project = project_of(args)
        try:
            removed = _gke_teardown.remove_balancers(api_of(project), min(project.settings["gke_timeout"], 600))
        except KubemeshError as error:
            look = f"gcloud compute forwarding-rules list --project={project.settings.project}"
            return printed([f"Load balancers may be left, and billed ({error}). Afterwards, look with `{look}`."])
        return {"changed": bool(removed), **printed([f"deleted the Service {name}" for name in removed])}
