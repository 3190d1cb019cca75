"""Values for Slinky's charts, 1.2 and later."""

from __future__ import annotations

import hashlib
import re

from ....module_utils._base._data import Object
from ..._base import _yaml
from ..._base.kube._chart_values import merge
from ._design import DATABASE, DATABASE_SECRET, DIRECTORY_SECRET, HOME_MOUNT, STATE_CLAIM, Design
from ._directory import CA_FILE, sssd_conf
from ._nodes import Node
from ._sizing import Group

TOPOLOGY_ANNOTATION = "topology.slinky.slurm.net/spec"
_CGROUP = (
    "CgroupPlugin=cgroup/v2",
    "IgnoreSystemd=yes",
    *(f"Constrain{part}=yes" for part in ("Cores", "RAMSpace", "Devices")),
)
_SSHD = "AuthorizedKeysCommand /usr/bin/sss_ssh_authorizedkeys\nAuthorizedKeysCommandUser nobody\n"
# Best effort, since root may be squashed on the volume. slurmctld warns if it stays open.
_CLOSE_STATE = '[ -z "$(find /state -maxdepth 0 -perm -002)" ] || { chown 401:401 /state && chmod 700 /state; } || true'


def operator(design: Design) -> Object:
    return {"operator": {**design.control, **design.resources("operator")}, "webhook": design.control}


def _switch(design: Design, node: Node) -> str:
    return "s-" + re.sub(r"[^\w-]", "-", node.labels.get(design.settings["sunk_topology_label"]) or "none")


def topology_of(design: Design, node: Node) -> str | None:
    return f"tree:{_switch(design, node)}" if design.settings["sunk_topology"] else None


def _topology(design: Design) -> str:
    """Nodes register with their switch, so that a new node does not change this file."""
    switches = sorted({_switch(design, node) for group in design.groups for node in group.nodes})
    tree = [{"switch": "root", "children": ",".join(switches)}, *({"switch": name, "nodes": ""} for name in switches)]
    return _yaml.dump([{"topology": "tree", "cluster_default": True, "tree": {"switches": tree}}])


def _config_files(design: Design) -> Object:
    return {
        "cgroup.conf": "\n".join(_CGROUP) + "\n",
        **({"gres.conf": "AutoDetect=nvidia\n"} if design.gpu_groups else {}),
        # A glob, since the controller's image has no pyxis to include.
        **({"plugstack.conf": "include /usr/share/pyxis/*\n"} if design.settings["sunk_pyxis"] else {}),
        **({"topology.yaml": _topology(design)} if design.settings["sunk_topology"] else {}),
    }


def _slurm_conf(design: Design) -> Object:
    return {
        "DefMemPerCPU": str(design.memory_per_cpu),
        "JobAcctGatherType": "jobacct_gather/linux",
        # The controller has no directory: a user's identity travels with the job.
        "LaunchParameters": "enable_nss_slurm",
        "ProctrackType": "proctrack/cgroup",
        "ReturnToService": "2",
        "TaskPlugin": "task/cgroup,task/affinity",
        **({"GresTypes": "gpu", "AccountingStorageTRES": "gres/gpu"} if design.gpu_groups else {}),
    }


def _storage(design: Design) -> Object:
    given = design.settings["sunk_database"]
    if given:
        login = {"username": given["user"], "passwordKeyRef": {"name": DATABASE_SECRET, "key": "db-password"}}
        return {"host": given["host"], "port": given["port"], "database": given["name"], **login}
    password = {"name": f"moco-{DATABASE}", "key": "WRITABLE_PASSWORD"}
    return {"host": f"moco-{DATABASE}-primary", "username": "moco-writable", "passwordKeyRef": password}


def _accounting(design: Design) -> Object:
    return {
        "enabled": True,
        "slurmdbd": design.resources("accounting"),
        "podSpec": design.control,
        "storageConfig": _storage(design),
    }


def _state_closer(design: Design) -> Object:
    """local-path opens a volume to every account on its host, and whoever can write this one can run jobs as root."""
    return {
        "name": "close-state",
        "image": design.settings["sunk_images"]["busybox"],
        "command": ["sh", "-c", _CLOSE_STATE],
        "securityContext": {"runAsUser": 0, "runAsNonRoot": False},
        "volumeMounts": [{"name": "statesave", "mountPath": "/state"}],
    }


def _files(design: Design) -> tuple[list[Object], list[Object]]:
    """The volumes of login and compute pods, and their mounts."""
    volumes, mounts = [design.home_volume], [dict(HOME_MOUNT)]
    if "ca_file" in design.ldap:
        volumes.append(
            {
                "name": "ldap-ca",
                "secret": {"secretName": DIRECTORY_SECRET, "items": [{"key": "ca.crt", "path": "ca.crt"}]},
            }
        )
        mounts.append({"name": "ldap-ca", "mountPath": CA_FILE.rpartition("/")[0]})
    return volumes, mounts


def _image(design: Design, name: str) -> Object:
    return {"image": {"repository": f"ghcr.io/slinkyproject/{name}-pyxis"}} if design.settings["sunk_pyxis"] else {}


def _node_set(design: Design, group: Group) -> Object:
    volumes, mounts = _files(design)
    runtime = {"runtimeClassName": design.runtime_class} if group.gpus and design.runtime_class else {}
    env = {"env": design.driver_env} if group.gpus and design.driver_env else {}
    return {
        # One pod on each node, under the node's own name.
        "scalingMode": "DaemonSet",
        "pruneSlurmNodeRecords": "NodeNotFound",
        "slurmd": {"resources": group.resources, "volumeMounts": mounts, **env, **_image(design, "slurmd")},
        "podSpec": {**group.placement, "volumes": volumes, **runtime},
        "partition": {"enabled": True, "configMap": {"DefMemPerCPU": str(group.memory_per_cpu)}},
        # This is what gives a compute pod SSSD's settings, and so the names of users.
        "ssh": {"enabled": True},
        **({"extraConfMap": {"Gres": f"gpu:{group.gres}"}} if group.gpus else {}),
    }


def slurm(design: Design) -> Object:
    volumes, mounts = _files(design)
    login = {**design.resources("login"), "volumeMounts": mounts, **_image(design, "login")}
    return {
        "clusterName": design.settings["sunk_cluster_name"],
        "configFiles": _config_files(design),
        "controller": {
            "slurmctld": design.resources("controller"),
            "podSpec": {**design.control, "initContainers": [_state_closer(design)]},
            "persistence": {"existingClaim": STATE_CLAIM},
            "extraConfMap": _slurm_conf(design),
        },
        "restapi": {"slurmrestd": design.resources("rest"), "podSpec": design.control},
        "accounting": _accounting(design),
        "sssd": {"secretRef": {"name": DIRECTORY_SECRET, "key": "sssd.conf"}},
        "loginsets": {
            "main": {
                "login": login,
                "extraSshdConfig": _SSHD,
                "podSpec": {**design.control, "volumes": volumes},
                "service": {"spec": {"type": design.settings["sunk_login_service"]}},
            }
        },
        "nodesets": {group.name: _node_set(design, group) for group in design.groups},
        "partitions": {"all": {"enabled": True}},
    }


def with_digests(design: Design, values: Object) -> Object:
    """The final values, so marked that a change of a file replaces the pods which read it only as they start.

    The operator does that for neither SSSD's settings on compute pods nor the controller's `configFiles`.
    """

    def marked(*content: object) -> Object:
        digest = hashlib.sha256(_yaml.dump(*content).encode()).hexdigest()[:16]
        return {"metadata": {"annotations": {"kubemesh.cluster/files": digest}}}

    directory = marked(sssd_conf(design.ldap, bool(design.settings["sunk_ldap"])), design.ldap.get("ca_file"))
    return merge(values, {"controller": marked(values.get("configFiles")), "nodesetDefaults": directory})


def declared(values: Object) -> dict[str, tuple[Object, str]]:
    """For each group in the final values, its pods' resources and its Gres."""
    found = {}
    for name, own in (values.get("nodesets") or {}).items():
        own = merge(values.get("nodesetDefaults") or {}, own) if own else None
        if own and own.get("enabled", True):
            written = re.search(r"(?i)\bgres=(\S+)", own.get("extraConf") or "")
            gres = (written and written[1]) if own.get("extraConf") else (own.get("extraConfMap") or {}).get("Gres")
            found[name] = (
                (own.get("slurmd") or {}).get("resources") or {},
                ",".join(gres) if isinstance(gres, list) else gres or "",
            )
    return found
