"""What Slurm's objects are for, in the words of a plan."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of
from ..._base._errors import some
from ._observe import Observed

# The first that matches Kind/name.
_PURPOSES = {
    r"PersistentVolumeClaim/mysql-data-.*": "the accounting database's volume",
    r"MySQLCluster/.*|ConfigMap/slurm-db": "the accounting database",
    r"Secret/slurm-db-password": "the accounting database's password",
    r"PersistentVolumeClaim/slurm-(slurmctld-)?state": "the controller's volume",
    r"PersistentVolumeClaim/slurm-.*ssh-?keys?": "the volume with the SSH host keys",
    r"PersistentVolumeClaim/slurm-nfs(-\d+)?": "the volume with the files of /home",
    r".*/slurm-nfs(-\d+)?": "the NFS server for /home",
    r"PersistentVolume(Claim)?/(.*-)?slurm-home(-\d+)?": "the mount of /home",
    r".*/slurm-directory": "the user directory",
    r".*/slurm-directory-client": "the pods' access to the user directory",
    r".*/slurm-sudoers": "the sudo rules",
    r".*/slurm-seccomp": "the seccomp profile for container jobs",
    r"ConfigMap/slurm-site-.*": "the prolog and epilog scripts",
    r"ConfigMap/slurm-topology": "Slurm's topology",
    r"Secret/authentik-.*": "authentik's passwords",
    r"(Pod|Service)Monitor/.*": "Prometheus's scrape targets",
    r"PrometheusRule/.*|ConfigMap/kubemesh-alerts": "the alert rules",
}


def _purpose(item: Object) -> str:
    kind, metadata = item["kind"], item["metadata"]
    if "grafana_dashboard" in (metadata.get("labels") or {}):
        return "the Grafana dashboards"
    matching = (own for pattern, own in _PURPOSES.items() if re.fullmatch(pattern, f"{kind}/{metadata['name']}"))
    return next(matching, f"the {kind} {metadata['name']}")


def applying(changed: Iterable[Object], wanted: Iterable[Object], seen: Observed) -> str:
    """One new object of something that exists is an update of that thing."""
    existing = {_purpose(item) for item in wanted if seen.get(path_of(item))}
    by_verb: dict[str, list[str]] = {"create": [], "update": []}
    for purpose in dict.fromkeys(map(_purpose, changed)):
        by_verb["update" if purpose in existing else "create"].append(purpose)
    return "; ".join(f"{verb} {some(purposes, 12)}" for verb, purposes in by_verb.items() if purposes)


def deleting(items: Iterable[Object]) -> str:
    """With the objects' names, since a deletion is worth checking."""
    names: dict[str, dict[str, None]] = {}
    for item in items:
        names.setdefault(_purpose(item), {})[item["metadata"]["name"]] = None
    said = (own if own.split()[-1] in known else f"{own} ({some(known, 3)})" for own, known in names.items())
    return f"delete {some(said, 20)}"
