"""Says what a run leaves: how to reach the cluster and what a job would evict, or the disks that are still billed."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import some
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._gke import _cluster as _gke_cluster
from ..plugin_utils._gke._action import api_of, project_of
from ..plugin_utils._gke.project import _maintenance
from ..plugin_utils._gke.project import _teardown as _gke_teardown


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        project = project_of(args)
        settings = project.settings
        if args.get("teardown"):
            return printed(_gke_teardown.left_behind(project))
        lines = [f"Kubeconfig: {settings.kubeconfig}"]
        if settings.slurm["monitoring"]:
            lines.append(
                f"Dashboards: https://console.cloud.google.com/monitoring/dashboards?project={settings.project}"
            )
        lines.append(_maintenance.warning(project))
        lines.append("The cluster is billed until you run playbooks/gke_teardown.yml.")
        # Slinky sets no taint.
        locks = settings.slurm["backend"] == "sunk" and not self._task.check_mode
        if locks and (exposed := _gke_cluster.exposed(api_of(project))):
            lines.append(
                f"A job evicts {some(exposed, 12)} from its node, since GKE removes the toleration of SUNK's taint. "
                "Set gke_system_pool: true to give them nodes that run no jobs."
            )
        return printed(lines)
