"""The database, the controller's volume and the seccomp profile."""

from __future__ import annotations

import json

from ....module_utils._base._data import Object
from . import _directory, _nodes
from ._design import DATABASE, DATABASE_SECRET, STATE_CLAIM, Design

_SECCOMP = "slurm-seccomp"
# enroot needs the calls that a runtime's default profile forbids. The kernel's keyring is not namespaced.
_ENROOT = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["keyctl"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38}],
}


def database(design: Design) -> list[Object]:
    """SUNK's chart makes its own MySQLCluster."""
    if design.settings["sunk_database"]:
        return [
            _directory.secret(design, DATABASE_SECRET, {"db-password": design.settings["sunk_database"]["password"]})
        ]
    if design.settings["sunk_backend"] == "sunk":
        return []
    pod = {
        **design.control,
        "securityContext": {"fsGroup": 10000, "fsGroupChangePolicy": "OnRootMismatch"},
        "containers": [
            {"name": "mysqld", "image": design.settings["sunk_images"]["mysql"], **design.resources("mysql")}
        ],
    }
    spec = {
        "replicas": 1,
        "mysqlConfigMapName": DATABASE,
        "podTemplate": {"spec": pod},
        "volumeClaimTemplates": [{"metadata": {"name": "mysql-data"}, "spec": design.claim_spec("mysql")}],
    }
    return [
        # slurmdbd's upgrades of its tables hold locks for long.
        design.object("v1", "ConfigMap", DATABASE, data={"innodb_lock_wait_timeout": "900"}),
        design.object("moco.cybozu.com/v1beta2", "MySQLCluster", DATABASE, spec=spec),
    ]


def state(design: Design) -> list[Object]:
    """Ours and not the chart's, so that it outlives the release."""
    claim = design.object("v1", "PersistentVolumeClaim", STATE_CLAIM, spec=design.claim_spec("state"))
    return [claim] if design.settings["sunk_backend"] == "slinky" else []


def seccomp(design: Design) -> list[Object]:
    """Only SUNK's compute pods name a profile."""
    if not (design.settings["sunk_pyxis"] and design.settings["sunk_backend"] == "sunk"):
        return []
    script = "cd /host; cp /profile/enroot .enroot; chmod 644 .enroot; mv .enroot enroot; exec sleep 2147483647"
    container = {
        "name": "install",
        "image": design.settings["sunk_images"]["busybox"],
        "command": ["sh", "-ec", script],
        "readinessProbe": {"exec": {"command": ["test", "-f", "/host/enroot"]}},
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "32Mi"}},
        "volumeMounts": [{"name": "profile", "mountPath": "/profile"}, {"name": "host", "mountPath": "/host"}],
    }
    pod = {
        "affinity": _nodes.required(*(group.selector for group in design.groups)),
        "tolerations": [{"operator": "Exists"}],
        "terminationGracePeriodSeconds": 1,
        "containers": [container],
        "volumes": [
            {"name": "profile", "configMap": {"name": _SECCOMP}},
            {"name": "host", "hostPath": {"path": "/var/lib/kubelet/seccomp/profiles", "type": "DirectoryOrCreate"}},
        ],
    }
    profile = design.object("v1", "ConfigMap", _SECCOMP, data={"enroot": json.dumps(_ENROOT)})
    return [profile, design.workload(_SECCOMP, pod, "DaemonSet")]
