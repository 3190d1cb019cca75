"""The steps for /home, and for keeping Slurm's volumes."""

from __future__ import annotations

import re

from ....module_utils._base._data import Object
from ....module_utils._kube import _volumes as _local_volumes
from ....module_utils._kube._api import path_of, title
from ....module_utils._slurm._record import Move
from ....module_utils._slurm._verify import is_open
from ..._base._errors import some
from ..values import _data_job, _home
from ..values._design import Design, of_home
from . import _objects, _storage
from ._guards import IN_CLUSTER
from ._observe import Observed
from ._stages import CopyHome, KeepVolumes, Patch, Plan, ShareHome

RECLAIM = "persistentVolumeReclaimPolicy"
# Ours, MOCO's, and those of SUNK's chart.
_CLAIMS = re.compile(r"slurm-(nfs(-\d+)?|state|slurmctld-state|.*ssh-?keys?)|mysql-data-moco-slurm-.*")


def of_slurm(volumes: list[Object], namespace: str) -> list[Object]:
    """The PersistentVolumes that hold Slurm's data."""
    claims = ((volume, volume["spec"].get("claimRef") or {}) for volume in volumes)
    return [
        volume for volume, claim in claims if claim.get("namespace") == namespace and _CLAIMS.fullmatch(claim["name"])
    ]


def keep(plan: Plan, design: Design, seen: Observed) -> None:
    """A volume outlives its claim, and a new claim of that name gets it back."""
    namespace = design.settings["sunk_namespace"]
    volumes = of_slurm(seen.volumes, namespace)
    bound = {v["spec"]["claimRef"]["name"] for v in volumes if v.get("status", {}).get("phase") != "Released"}
    by_age = sorted(volumes, key=lambda volume: volume["metadata"].get("creationTimestamp", ""))
    released = {v["spec"]["claimRef"]["name"]: v for v in by_age if v["spec"][RECLAIM] == "Retain"}
    homes = [name for name in released if name.startswith(_home.NAME) and name != of_home(_home.NAME, design.storage)]
    if lost := {name: volume for name, volume in released.items() if name not in (*bound, *homes)}:
        free = {"spec": {"claimRef": {"uid": None, "resourceVersion": None}}}
        say = f"release the volumes of the deleted claims {some(lost)}, so that the new claims get their data"
        plan.add("volumes", Patch(do="patch", say=say, patches={path_of(volume): free for volume in lost.values()}))
    loose = sorted(v["spec"]["claimRef"]["name"] for v in volumes if v["spec"][RECLAIM] != "Retain")
    if loose or plan.stages:
        say = f"set the volumes of the claims {some(loose)} to Retain, so that they outlive the claims" if loose else ""
        plan.add("keep", KeepVolumes(do="keep_volumes", say=say, namespace=namespace))


def where(volumes: list[Object], namespace: str) -> list[str]:
    """For each of Slurm's that is on one node."""
    found = filter(None, map(_local_volumes.local, of_slurm(volumes, namespace)))
    return sorted(f"{each['node']} holds {_local_volumes.described(each)}" for each in found)


def home(plan: Plan, design: Design, seen: Observed, move: Move | None) -> list[Object]:
    """Returns the volume and its claim. Only the options of these can change."""
    wanted = _home.claim(design)
    live = [seen.get(path_of(item)) for item in wanted]
    service = f"/api/v1/namespaces/{design.settings['sunk_namespace']}/services/{of_home(_home.NAME, design.storage)}"
    for item in live:
        if item and not _objects.is_ours(item):
            plan.refusals.append(
                f"{item['kind']} {title(item)} exists, and was not created by this collection. "
                f"Delete it, or name a claim for /home in sunk_home_claim."
            )
    if not all(live):
        plan.add(
            "home",
            ShareHome(
                do="share_home",
                say="create the PersistentVolume and the claim through which pods mount /home",
                objects=wanted,
                service=service,
            ),
        )
    elif live and live[0]:
        _harden(plan, live[0])
    if live and live[0] and not seen.get(service):
        # The volume, and every mount of it, holds the address that the Service had.
        for item in plan.objects:
            if path_of(item) == service:
                item["spec"] = {**item["spec"], "clusterIP": live[0]["spec"]["nfs"]["server"]}
    if move:
        _move(plan, design, seen, move)
    elif seen.home_mode and is_open(seen.home_mode):
        plan.later.append(
            f"restrict the permissions of /home, whose mode {seen.home_mode} lets any user replace another's home"
        )
    return wanted


def _harden(plan: Plan, volume: Object) -> None:
    options = volume["spec"].get("mountOptions", [])
    if lacking := [option for option in _home.MOUNT_OPTIONS if option not in options]:
        patch = {"spec": {"mountOptions": [*options, *lacking]}}
        say = f"mount /home with {' and '.join(lacking)} in new pods"
        plan.add("home", Patch(do="patch", say=say, patches={path_of(volume): patch}))


def _move(plan: Plan, design: Design, seen: Observed, move: Move) -> None:
    source = _storage.home_claim(move["home"], move["storage"])
    if not _storage.mounts(seen.values.get("slurm", {}), source):
        plan.refusals.append(
            f"/home cannot be moved, since Slurm's release does not mount {source}. "
            "Run once with the earlier settings for /home, and then move it."
        )
    if design.settings["sunk_home_move"] == "copy":
        mounts = [_data_job.claim_at("/from", source), _data_job.claim_at("/to", design.home_claim)]
        job = _data_job.job(_data_job.MOVE, design.settings, design.control, mounts)
        say = "end all SSH sessions, copy /home to its new place, and compare the two"
        plan.add("home", CopyHome(do="copy_home", say=say, job=job))
    kept = f"the claim {of_home(_home.NAME, move['storage'])}" if move["home"] == IN_CLUSTER else move["home"]
    plan.notes.append(f"The old /home stays in {kept}. Delete it once you have checked the new one.")
