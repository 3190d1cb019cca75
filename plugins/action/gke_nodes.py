"""Waits until the cluster can take Slurm, and returns what the role sunk has to know about it."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._gke import _gcloud
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._gke import _cluster as _gke_cluster
from ..plugin_utils._gke import _slurm as _gke_slurm
from ..plugin_utils._gke._action import api_of, project_of


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        project = project_of(args)
        if project.settings["gke_filestore"] and not _gke_slurm.filestore_export(project):
            raise KubemeshError(f"The Filestore instance has no address yet. Let it become ready. {_gcloud.RESUME}")
        if not self._task.check_mode:
            _gke_cluster.wait(api_of(project), project)
        return {"platform": _gke_slurm.platform(project)}
