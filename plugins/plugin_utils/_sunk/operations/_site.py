"""The Slurm that a day-2 playbook works on."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass

from ....module_utils._base._data import Object
from ....module_utils._kube._api import Api
from ....module_utils._slurm._slurm import Slurm
from ..._base._errors import require
from ..._base._variables import Variables
from ..._base.kube import _access
from ..plan import _platform
from ..run import _shell
from ..settings import _variables
from ..settings._types import Settings
from ..values import _sizing
from ..values._nodes import Node


@dataclass
class Site:
    settings: Settings  # with the namespace in which Slurm is
    api: Api
    slurm: Slurm
    asked: Settings  # as a run of sunk.yml would have them

    @property
    def line(self) -> str:
        """For a plan."""
        return _access.line(self.api, _variables.access_of(self.settings))

    @property
    def placement(self) -> Object:
        return _sizing.control_placement(self.settings, [Node(item) for item in self.api.items("/api/v1/nodes")])

    def in_job(self, job: Object) -> contextlib.AbstractContextManager[_shell.Shell]:
        return _shell.in_job(self.api, job, self.settings["sunk_timeout"], self.settings["sunk_copy_timeout"])

    def path(self, plural: str, name: str = "") -> str:
        return f"/api/v1/namespaces/{self.slurm.namespace}/{plural}/{name}".rstrip("/")


def find(variables: Variables) -> Site:
    settings, problems = _variables.checked(variables, {})
    access = _variables.access_of(settings)
    if not problems and not os.path.isfile(access["kubeconfig"]):
        problems = [f"There is no kubeconfig at {access['kubeconfig']}. Run site.yml first, or set sunk_kubeconfig."]
    require(problems)
    api = _access.connect(access)
    slurm = Slurm.require(api)
    settings = _platform.recalled(settings, slurm.record)
    return Site({**settings, "sunk_namespace": slurm.namespace}, api, slurm, settings)
