"""A Google Cloud project behind the gcloud stand-in, driven as the role drives it: observe, plan, take the steps."""

import os
import sys
from pathlib import Path

from gcloud import state

from ansible_collections.kubemesh.cluster.plugins.module_utils._gke import _gcloud
from ansible_collections.kubemesh.cluster.plugins.module_utils._gke import _observe as _gke_observe
from ansible_collections.kubemesh.cluster.plugins.modules import gke_step
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._local_files import LocalFiles
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _settings as _gke_settings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _slurm as _gke_slurm
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke._state import Project
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke.project import _plan as _gke_plan
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke.project import _teardown as _gke_teardown
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.settings import _settings as _sunk_settings

BIN = Path(state.__file__).with_name("bin")


def resolved(**variables):
    """The settings, those of Slurm under GKE's defaults, and the problems of both."""
    settings = _gke_settings.resolve({"gke_project": state.PROJECT, **variables}, variables)
    slurm, problems = _sunk_settings.resolve(variables, _gke_slurm.platform(Project(settings, {})), LocalFiles([]))
    settings.slurm = _gke_slurm.needs(settings, slurm)
    return settings, slurm, [*settings.problems, *problems, *_gke_slurm.conflicts(settings, slurm)]


class Cloud:
    def __init__(self, folder, monkeypatch):
        # Nothing else is on PATH, so a real gcloud cannot be run.
        monkeypatch.setenv("PATH", os.pathsep.join([str(BIN), str(folder)]))
        monkeypatch.setenv("CLOUDSDK_CONFIG", str(folder / "gcloud"))
        monkeypatch.setenv("HOME", str(folder))
        (folder / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (folder / "python3").chmod(0o755)

    edit = staticmethod(state.opened)

    def __getitem__(self, key):
        with state.opened() as project:
            return project[key]

    @property
    def pools(self):
        return {pool["name"]: pool["config"] for pool in self["clusters"][0].get("nodePools", [])}

    @property
    def mutations(self):
        return [call["argv"] for call in self["calls"] if call["mutates"]]

    def observe(self, when="plan", wait=True, **variables):
        settings, _, problems = resolved(**variables)
        assert problems == []
        asked = _gke_plan.to_observe(settings)
        wanted = (asked["parts"][when], asked["machine_types"], asked["gpu_types"])
        return Project(settings, _gke_observe.observe(_gcloud.Gcloud(**settings.target), *wanted, wait))

    def plan(self, **variables):
        return _gke_plan.plan(self.observe(**variables))

    def take(self, project, steps):
        for step in steps:
            gke_step.work({"target": project.settings.target, "step": step}, False)

    def converge(self, stop_after=None, **variables):
        """Returns the plan that followed the APIs."""
        project = self.observe(**variables)
        if _gke_plan.missing_apis(project):
            self.take(project, _gke_plan.plan(project).steps[:1])
            project = self.observe(**variables)
        plan = _gke_plan.plan(project)
        steps, again = _gke_plan.due(project, plan)
        self.take(project, [] if plan.refusals else steps[:stop_after])
        if again and not plan.refusals and stop_after is None:
            self.converge(**variables)
        return plan

    def teardown(self, **variables):
        project = self.observe("teardown", **variables)
        plan = _gke_teardown.plan(project)
        self.take(project, [] if plan.refusals else plan.steps)
        return plan
