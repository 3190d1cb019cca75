"""Stand-in for slurm-operator's webhook, with its checks of a Controller."""

from __future__ import annotations

from collections.abc import Iterator

from support import web
from support.kube import Kube
from support.runtime import Json

from .config import cluster_name

RESERVED_FILES = {"slurm.conf", "slurmdbd.conf"}
LONGEST_NAME = 40


def _fixed(controller: Json) -> Json:
    spec = controller["spec"]
    return {
        "ClusterName": cluster_name(controller),
        "SlurmKeyRef": spec["slurmKeyRef"]["name"],
        "JwtKeyRef": spec["jwtKeyRef"],
        "persistence.enabled": spec.get("persistence", {}).get("enabled"),
    }


def objections(new: Json, old: Json | None) -> Iterator[str]:
    if new["kind"] != "Controller":
        return
    if len(cluster_name(new)) > LONGEST_NAME:
        yield f"ClusterName exceeds {LONGEST_NAME} characters"
    for name, value in _fixed(old or new).items():
        if _fixed(new)[name] != value:
            yield f"cannot change {name} after deployment"
    for reference in new["spec"].get("configFileRefs") or []:
        found = Kube.in_pod().find(f"/api/v1/namespaces/{new['metadata']['namespace']}/configmaps/{reference['name']}")
        if not found:
            yield f'ConfigMap "{reference["name"]}" not found'
        elif reserved := RESERVED_FILES & set(found["data"]):
            yield f"the configFile is reserved for slurm-operator use: {reserved.pop()}"


def main() -> None:
    web.admit(objections)
