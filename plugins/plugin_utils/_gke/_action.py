"""What the actions of the role gke share."""

from __future__ import annotations

from ...module_utils._base._data import Vars
from ...module_utils._kube._api import Api
from .._base.kube import _access
from .._base.kube._access import Access
from ._settings import Settings
from ._state import Project


def project_of(args: Vars) -> Project:
    """For a task that is given the `settings`, and what was `seen` in the project."""
    return Project(Settings(**args["settings"]), args["seen"])


def access_of(project: Project) -> Access:
    return {"kubeconfig": project.settings.kubeconfig, "context": project.settings.context}


def api_of(project: Project) -> Api:
    return _access.connect(access_of(project))
