"""What the actions of the role gke share."""

from __future__ import annotations

from ...module_utils._kube._api import Api
from .._base._action import Action, Vars, plain, readable
from ._settings import Settings
from ._state import Project


class GkeAction(Action):
    """For the tasks that follow the settings and an observation."""

    def act(self, project: Project, args: Vars, task_vars: Vars) -> Vars:
        raise NotImplementedError

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        settings = Settings(**plain(task_vars["__gke"]["settings"]))
        return self.act(Project(settings, plain(task_vars["__gke_observed"]["seen"])), args, task_vars)


def api_of(project: Project) -> Api:
    return Api(project.settings.kubeconfig, project.settings.context)


def shown(lines: list[str]) -> Vars:
    return {"msg": readable(lines), "_ansible_verbose_always": True} if lines else {}
