"""The Job in whose pod Slurm's data is copied, dumped and loaded."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils._base._data import Object
from ....module_utils._base._paths import OWNER_LABEL
from ..settings._types import Settings
from ._design import pull_secrets

BACKUP, RESTORE, VOLUME, MOVE = "slurm-backup", "slurm-restore", "slurm-restore-volume", "slurm-home-move"
# It ends once no command has run in it for five minutes, so that a killed run leaves nothing mounted.
_LINGER = """
trap exit TERM
idle=0
while [ $idle -lt 300 ]; do
  sleep 1
  set -- /proc/[0-9]*
  if [ $# -gt 1 ]; then idle=0; else idle=$((idle + 1)); fi
done
"""


def claim_at(path: str, claim: str) -> tuple[Object, Object]:
    name = path.strip("/").replace("/", "-")
    return {"name": name, "persistentVolumeClaim": {"claimName": claim}}, {"name": name, "mountPath": path}


def job(
    name: str,
    settings: Settings,
    placement: Object,
    mounts: Iterable[tuple[Object, Object]],
    env: Iterable[Object] = (),
) -> Object:
    """MySQL's image has its clients, GNU tar and bash."""
    pairs = list(mounts)
    container = {
        "name": "data",
        "image": settings["sunk_images"]["mysql"],
        "command": ["sh", "-c", _LINGER],
        "env": list(env),
        "securityContext": {"runAsUser": 0, "runAsGroup": 0},
        "volumeMounts": [mount for __, mount in pairs],
    }
    pod = {
        **placement,
        **pull_secrets(settings),
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 2,
        "containers": [container],
        "volumes": [volume for volume, __ in pairs],
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "namespace": settings["sunk_namespace"], "labels": dict(OWNER_LABEL)},
        "spec": {"backoffLimit": 0, "ttlSecondsAfterFinished": 0, "template": {"spec": pod}},
    }
