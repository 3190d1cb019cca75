"""Deleting a cluster that we made, and naming what goes on costing money."""

from __future__ import annotations

import contextlib
import json

from ....module_utils._base import _wait
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._gke._observe import filestore_name
from ....module_utils._kube._api import Api, path_of, title
from ..._base._errors import some
from .._settings import Settings
from .._state import Plan, Project, is_ours
from . import _accounts, _monitoring


def confirmation_problem(settings: Settings) -> str:
    given = settings["gke_teardown_confirm"]
    if given == settings.cluster:
        return ""
    state = f'is "{given}"' if given else "is not set"
    return (
        f"gke_teardown_confirm {state}. To delete cluster {settings.cluster} in {settings.zone} of project "
        f"{settings.project}, with its running jobs, add -e gke_teardown_confirm={settings.cluster}."
    )


def _not_ours(what: str, command: str) -> str:
    return f"{what} was not made by this collection, so it is not deleted. To do that, run `gcloud {command}`."


def plan(project: Project) -> Plan:
    made, settings, cluster = Plan(), project.settings, project.cluster
    delete = ("container", "clusters", "delete", settings.cluster)
    if not cluster and project.namesakes:
        elsewhere = project.namesakes[0]["location"]
        made.refusals.append(
            f"Cluster {settings.cluster} is in {elsewhere}, and gke_zone is {settings.zone}. Correct it."
        )
    elif cluster and not is_ours(cluster.get("resourceLabels")):
        made.refusals.append(_not_ours(f"Cluster {settings.cluster}", f"{' '.join(delete)} {project.where}"))
    elif cluster:
        made.add(f"delete cluster {settings.cluster}", *delete, operation="DELETE_CLUSTER")
    else:
        made.notes.append(f"There is no cluster {settings.cluster}.")
    _monitoring.plan_dashboards(made, project, [])
    if "clusters" in project.seen:  # or else nobody knows who uses it
        _monitoring.remove_reader(made, project)
        _accounts.remove(made, project)
    if settings["gke_teardown_filestore"] and (filestore := project.seen.get("filestore")):
        name = filestore_name(settings.cluster)
        delete = ("filestore", "instances", "delete", name)
        if is_ours(filestore.get("labels")):
            made.add(f"delete the Filestore instance {name}, with all homes", *delete, f"--location={settings.zone}")
        else:
            made.refusals.append(_not_ours(f"The Filestore instance {name}", f"{' '.join(delete)} {project.where}"))
    return made


def remove_balancers(api: Api, timeout: int) -> list[str]:
    """Their names. GKE deletes a cluster's load balancers only as far as it can, and what remains is billed."""

    def balancers() -> list[Object]:
        return [each for each in api.items("/api/v1/services") if each["spec"].get("type") == "LoadBalancer"]

    found = balancers()
    for service in found:
        api.delete(path_of(service))
    # A finalizer holds each until Google's side of it is gone.
    if left := _wait.poll(balancers, lambda left: not left, timeout):
        raise KubemeshError(f"{some(map(title, left))} was not deleted within {timeout} s")
    return list(map(title, found))


def _claim(disk: Object) -> str:
    """The CSI driver describes a disk in JSON."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        about = json.loads(disk.get("description", ""))
        return "/".join(about[f"kubernetes.io/created-for/pvc/{key}"] for key in ("namespace", "name"))
    return ""


def left_behind(project: Project) -> list[str]:
    """GKE deletes the nodes' boot disks, and never those of volumes."""
    settings, lines = project.settings, []
    for disk in project.seen.get("disks", []):
        owner, claim = disk.get("labels", {}).get("goog-k8s-cluster-name"), _claim(disk)
        if claim and (owner == settings.cluster or not (owner or disk.get("users"))):
            doubt = "" if owner else ", of this cluster or another"
            command = f"gcloud compute disks delete {disk['name']} --zone={settings.zone} --project={settings.project}"
            lines.append(f"Disk of {claim}{doubt}, {disk['sizeGb']} GiB: {command}")
    filestore = project.seen.get("filestore")
    if filestore and not settings["gke_teardown_filestore"]:
        name, size = filestore_name(settings.cluster), filestore["fileShares"][0]["capacityGb"]
        lines.append(f"Filestore instance {name}, {size} GiB: run again with -e gke_teardown_filestore=true")
    return ["The teardown leaves these behind, and they are billed:", *lines] if lines else ["No disk is left behind."]
