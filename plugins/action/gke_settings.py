"""Checks the gke_* variables, the sunk_* ones and the controller's tools. The result holds no secret."""

from __future__ import annotations

from dataclasses import asdict

from ..module_utils._base._data import Vars
from ..plugin_utils._base import _controller_tools, _spec, _variable_names
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._controller_tools import GCLOUD, HELM, Program
from ..plugin_utils._base._errors import require
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._gke import _settings as _gke_settings
from ..plugin_utils._gke import _slurm as _gke_slurm
from ..plugin_utils._gke._state import Project
from ..plugin_utils._gke.project import _plan as _gke_plan
from ..plugin_utils._gke.project import _teardown as _gke_teardown
from ..plugin_utils._sunk.settings import _variables as _sunk_variables

AUTH_PLUGIN = Program(
    "gke-gcloud-auth-plugin", "https://cloud.google.com/kubernetes-engine/docs/how-to/cluster-access-for-kubectl"
)


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        values, problems = variables.read(_spec.names("gke_"))
        settings = _gke_settings.resolve(values, variables.names())
        problems += settings.problems
        platform = _gke_slurm.platform(Project(settings, {}))
        slurm, slurm_problems = _sunk_variables.read(variables, platform)
        settings.slurm = _gke_slurm.needs(settings, slurm)
        not_ours = _gke_settings.kubeconfig_problem(settings)
        if args.get("teardown"):
            problems += _controller_tools.problems("GKE", [GCLOUD])
            problems = problems or [_gke_teardown.confirmation_problem(settings)]
        else:
            # Without a project there is no context to compare the file with.
            problems += [*slurm_problems, *_gke_slurm.conflicts(settings, slurm), settings["gke_project"] and not_ours]
            problems += _controller_tools.problems("GKE", [GCLOUD, AUTH_PLUGIN, HELM], client=True)
        require(filter(None, problems))
        _variable_names.warn(variables.names())
        return {
            "settings": asdict(settings),
            "platform": platform,
            "target": settings.target,
            **_gke_plan.to_observe(settings),
            "kubeconfig": "" if not_ours else settings.kubeconfig,
        }
