"""Cloud Monitoring in the project: the reader account and the dashboards."""

from __future__ import annotations

import hashlib
import json

from ....module_utils._base._data import Object
from ....module_utils._gke._observe import READER, reader_email
from ..._monitoring import _dashboard_formats, _dashboards, _monitoring
from .._state import OURS, Plan, Project, is_ours
from . import _accounts

_READER_DESCRIPTION = "Made by kubemesh.cluster (format 1) to read Managed Prometheus"
_VIEWER, _IDENTITY_USER = "roles/monitoring.viewer", "roles/iam.workloadIdentityUser"


def check_cluster(plan: Plan, project: Project) -> None:
    cluster, settings = project.cluster, project.settings
    needs = {
        "--enable-managed-prometheus": cluster.get("monitoringConfig", {})
        .get("managedPrometheusConfig", {})
        .get("enabled"),
        f"--workload-pool={settings.project}.svc.id.goog": cluster.get("workloadIdentityConfig", {}).get(
            "workloadPool"
        ),
    }
    plan.refusals += [
        f"Cloud Monitoring needs a feature that cluster {settings.cluster} lacks. Run `gcloud container clusters "
        f"update {settings.cluster} {flag} {project.where}`, or set sunk_monitoring: false."
        for flag, present in needs.items()
        if not present
    ]


def plan_reader(plan: Plan, project: Project) -> None:
    reader, email = project.seen.get("reader") or {}, reader_email(project.settings.project)
    _accounts.provide(plan, project, READER, _READER_DESCRIPTION, [_VIEWER], reader)
    member = f"serviceAccount:{project.settings.project}.svc.id.goog[{_monitoring.NAMESPACE}/default]"
    if [_IDENTITY_USER, member] not in reader.get("bindings", []):
        flags = (f"--member={member}", f"--role={_IDENTITY_USER}", "--condition=None")
        what = f"let the ServiceAccount {_monitoring.NAMESPACE}/default act as {READER}"
        plan.add(what, "iam", "service-accounts", "add-iam-policy-binding", email, *flags)


def remove_reader(plan: Plan, project: Project) -> None:
    """The project's clusters share it."""
    reader, others = project.seen.get("reader"), [each for each in project.seen["clusters"] if each != project.cluster]
    if not reader or reader["description"] != _READER_DESCRIPTION:
        return
    if others:
        plan.notes.append(f"The service account {READER} stays, since cluster {others[0]['name']} may use it.")
        return
    _accounts.delete(plan, project, READER, [_VIEWER], reader)


def _board_labels(project: Project) -> dict[str, str]:
    return {"kubemesh-cluster": project.settings.cluster, "kubemesh-zone": project.settings.zone}


def dashboards(project: Project) -> list[Object]:
    """The API fills in defaults, so a label tells whether one is up to date."""
    settings, found = project.settings, []
    scope = {"cluster": settings.cluster, "location": settings.zone}
    for board in _dashboards.dashboards(settings.slurm["backend"], settings.has_gpus, scope):
        body = _dashboard_formats.cloud_monitoring(board, settings.cluster)
        digest = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:16]
        own = {"kubemesh-dashboard": board.name, "kubemesh-digest": f"sha256-{digest}"}
        found.append({**body, "labels": {**OURS, **_board_labels(project), **own}})
    return found


def plan_dashboards(plan: Plan, project: Project, wanted: list[Object]) -> None:
    """Ours are known by their labels, so renaming one makes no second."""
    command, mine = ("monitoring", "dashboards"), _board_labels(project).items()
    ours = [
        board
        for board in project.seen.get("dashboards", [])
        if is_ours(board.get("labels")) and mine <= board["labels"].items()
    ]
    for board in wanted:
        title, labels = board["displayName"], board["labels"]
        present = next((b for b in ours if b["labels"].get("kubemesh-dashboard") == labels["kubemesh-dashboard"]), None)
        if not present:
            plan.add(f'create the dashboard "{title}"', *command, "create", f"--config={json.dumps(board)}")
            continue
        ours.remove(present)
        if present["labels"].get("kubemesh-digest") != labels["kubemesh-digest"]:
            config = json.dumps({**board, "name": present["name"], "etag": present["etag"]})
            plan.add(f'update the dashboard "{title}"', *command, "update", present["name"], f"--config={config}")
    for board in ours:
        plan.add(f'delete the dashboard "{board["displayName"]}"', *command, "delete", board["name"])
