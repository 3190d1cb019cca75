"""Values for Slinky's charts, 1.2 and later."""

from __future__ import annotations

import hashlib
import re

from ....module_utils._base._data import Object
from ..._base import _yaml
from ..._base.kube._chart_values import merge
from . import _conf, _directory, _raw, _sunk_topology
from ._design import DATABASE, DATABASE_SECRET, DIRECTORY_SECRET, HOME_MOUNT, STATE_CLAIM, Design, image_parts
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
# slurmd keeps the files that the controller hands out in this folder.
_GPU_CHECK = f"/var/spool/slurmd/conf-cache/prolog-{_conf.GPU_CHECK}"
_RUN_SCRIPT = 'file=$(mktemp) && printf %s "$1" >"$file" && chmod 700 "$file" && exec "$file"'
# What of a group's values is not in its pods.
_BESIDE_PODS = ("partition", "updateStrategy", "pruneSlurmNodeRecords", "workloadDisruptionProtection", "replicas")
_IN_EVERY_POD = ("imagePullSecrets", "imagePullPolicy", "priorityClass", "sssd", "vendor")
# Best effort, since root may be squashed on the volume. slurmctld warns if it stays open.
_CLOSE_STATE = '[ -z "$(find /state -maxdepth 0 -perm -002)" ] || { chown 401:401 /state && chmod 700 /state; } || true'


def operator(design: Design) -> Object:
    return {"operator": {**design.control, **design.resources("operator")}, "webhook": design.control}


def topology_of(design: Design, node: Node) -> str | None:
    return f"tree:{design.switch(node)}" if design.settings["sunk_topology"] else None


def _topology(design: Design) -> str:
    """Nodes register with their switch, so that a new node does not change this file."""
    switches = sorted({design.switch(node) for group in design.groups for node in group.nodes})
    return _sunk_topology.tree(dict.fromkeys(switches, ""))


def _config_files(design: Design) -> Object:
    return {
        "cgroup.conf": "\n".join(_CGROUP if design.settings["sunk_cgroups"] else ["CgroupPlugin=disabled"]) + "\n",
        **({"gres.conf": "AutoDetect=nvidia\n"} if design.gpu_groups else {}),
        # A glob, since the controller's image has no pyxis to include.
        **({"plugstack.conf": "include /usr/share/pyxis/*\n"} if design.settings["sunk_pyxis"] else {}),
        **({"topology.yaml": _topology(design)} if design.settings["sunk_topology"] else {}),
    }


def _slurm_conf(design: Design) -> Object:
    own = {
        "JobAcctGatherType": "jobacct_gather/linux",
        # The controller has no directory: a user's identity travels with the job.
        "LaunchParameters": "enable_nss_slurm",
        "ProctrackType": "proctrack/cgroup",
        "ReturnToService": "2",
        # A kernel or a driver that takes a little more memory must not make the node invalid.
        "SlurmctldParameters": "node_reg_mem_percent=95",
        "TaskPlugin": "task/cgroup,task/affinity",
        **({"GresTypes": "gpu", "AccountingStorageTRES": "gres/gpu"} if design.gpu_groups else {}),
    }
    return _conf.keys(design, own, _GPU_CHECK)


def _storage(design: Design) -> Object:
    given = design.settings["sunk_database"]
    if given:
        login = {"username": given["user"], "passwordKeyRef": {"name": DATABASE_SECRET, "key": "db-password"}}
        return {"host": given["host"], "port": given["port"], "database": given["name"], **login}
    password = {"name": f"moco-{DATABASE}", "key": "WRITABLE_PASSWORD"}
    return {"host": f"moco-{DATABASE}-primary", "username": "moco-writable", "passwordKeyRef": password}


def _accounting(design: Design) -> Object:
    # MySQL signs its own certificate, which newer builds of slurmdbd's client library refuse.
    trusting = {"env": [{"name": "MARIADB_TLS_DISABLE_PEER_VERIFICATION", "value": "1"}]}
    return {
        "enabled": True,
        "slurmdbd": {**design.resources("accounting"), **({} if design.settings["sunk_database"] else trusting)},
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
    volumes, mounts = [design.home_volume, *design.mounts[0]], [dict(HOME_MOUNT), *design.mounts[1]]
    if "ca_file" in design.ldap:
        volumes.append(
            {
                "name": "ldap-ca",
                "secret": {"secretName": DIRECTORY_SECRET, "items": [{"key": "ca.crt", "path": "ca.crt"}]},
            }
        )
        mounts.append({"name": "ldap-ca", "mountPath": CA_FILE.rpartition("/")[0]})
    return volumes, mounts


def _container(design: Design, role: str, image: str) -> Object:
    """What the user can choose of a login or a compute container."""
    found: Object = {}
    if own := design.settings["sunk_images"].get(role):
        found["image"] = image_parts(own)
    elif design.settings["sunk_pyxis"]:
        found["image"] = {"repository": f"ghcr.io/slinkyproject/{image}-pyxis"}
    if script := design.settings["sunk_startup_scripts"].get(role):
        found["lifecycle"] = {"postStart": {"exec": {"command": ["sh", "-c", _RUN_SCRIPT, "sh", script]}}}
    return found


def _node_set(design: Design, group: Group, partition: _conf.Line) -> Object:
    volumes, mounts = _files(design)
    runtime = {"runtimeClassName": design.runtime_class} if group.gpus and design.runtime_class else {}
    env = {"env": design.driver_env} if group.gpus and design.driver_env else {}
    return {
        # One pod on each node, under the node's own name.
        "scalingMode": "DaemonSet",
        "pruneSlurmNodeRecords": "NodeNotFound",
        # The run replaces them. The operator would drain a quarter at a time, and lift the administrator's drains.
        "updateStrategy": {"type": "OnDelete"},
        "slurmd": {
            "resources": group.resources,
            "volumeMounts": mounts,
            **env,
            **_container(design, "compute", "slurmd"),
        },
        "podSpec": {**group.placement, "volumes": volumes, **runtime},
        "partition": {"enabled": True, "configMap": partition.keys},
        # This is what gives a compute pod SSSD's settings, and so the names of users.
        "ssh": {"enabled": True, "extraSshdConfig": _SSHD},
        **({"extraConfMap": {"Gres": f"gpu:{group.gres}"}} if group.gpus else {}),
    }


def _login_set(design: Design) -> Object:
    volumes, mounts = _files(design)
    if _directory.sudoers(design):
        # sudo takes only a file that nobody can write.
        volumes.append({"name": "sudoers", "configMap": {"name": _directory.SUDOERS, "defaultMode": 0o440}})
        mounts += [
            {"name": "sudoers", "mountPath": _directory.SUDOERS_FOLDER},
            {"name": "sudoers", "mountPath": "/etc/sudoers.d/kubemesh", "subPath": "include"},
        ]
    address = design.settings["sunk_login_address"]
    return {
        "login": {**design.resources("login"), "volumeMounts": mounts, **_container(design, "login", "login")},
        "extraSshdConfig": _SSHD,
        "podSpec": {**design.control, "volumes": volumes},
        "service": {
            "spec": {"type": design.settings["sunk_login_service"], **({"loadBalancerIP": address} if address else {})}
        },
    }


def slurm(design: Design) -> Object:
    partitions = _conf.partitions(design)
    node_sets = {group.name: _node_set(design, group, partitions.pop(group.name)) for group in design.groups}
    return {
        **design.pull_secrets,
        "clusterName": design.settings["sunk_cluster_name"],
        "configFiles": _config_files(design),
        **{f"{kind}Scripts": files for kind, files in _conf.scripts(design).items() if files},
        "controller": {
            "slurmctld": design.resources("controller"),
            "podSpec": {**design.control, "initContainers": [_state_closer(design)]},
            "persistence": {"existingClaim": STATE_CLAIM},
            "extraConfMap": _slurm_conf(design),
        },
        "restapi": {"slurmrestd": design.resources("rest"), "podSpec": design.control},
        "accounting": _accounting(design),
        "sssd": {"secretRef": {"name": DIRECTORY_SECRET, "key": "sssd.conf"}},
        "loginsets": {"main": _login_set(design)},
        "nodesets": node_sets,
        "partitions": {
            name: {"enabled": True, "nodesets": line.groups or ["ALL"], "configMap": line.keys}
            for name, line in partitions.items()
        },
    }


def _with_defaults(values: Object, kind: str) -> Object:
    """The chart lets a set's own list replace that of its defaults, which would hide the user's behind ours."""
    defaults = _raw.lists_in(values.get(f"{kind}Defaults"))
    sets = _raw.parts(values, f"{kind}s")
    return {name: _raw.laid_over(defaults, own) if isinstance(own, dict) else own for name, own in sets.items()}


def _sshd(design: Design, login_set: Object) -> Object:
    """Raw lines come last, since they may open a Match block."""
    own, allowed = str(login_set.get("extraSshdConfig") or ""), _directory.allowed_users(design)
    gate = "" if allowed is None else f"AllowUsers {' '.join(['root', *allowed])}\n"
    return {**login_set, "extraSshdConfig": gate + ("" if "authorizedkeyscommand" in own.lower() else _SSHD) + own}


def _controller(values: Object) -> Object:
    """The operator restarts slurmctld when slurm.conf changes, and for no other file. So the mark covers them all."""
    controller, conf = _raw.parts(values, "controller"), dict(_raw.parts(values, "controller", "extraConfMap"))
    if conf.get("ProctrackType") == "proctrack/cgroup" and not controller.get("extraConf"):
        # pam_slurm_adopt puts an SSH session on a compute node into the user's job.
        conf["PrologFlags"] = ",".join(
            dict.fromkeys(filter(None, [*str(conf.get("PrologFlags") or "").split(","), "Contain"]))
        )
    files = {key: own for key, own in values.items() if key.endswith(("Files", "Scripts", "partitions"))}
    groups = {name: _raw.parts(own, "partition") for name, own in _raw.parts(values, "nodesets").items()}
    conf[_conf.MARK_KEY] = _conf.marked(conf.get(_conf.MARK_KEY), conf, controller.get("extraConf"), files, groups)
    if text := controller.get("extraConf"):  # the chart then ignores the map
        lines = [
            f"{key}={','.join(map(str, own)) if isinstance(own, list) else own}" for key, own in conf.items() if own
        ]
        return {**controller, "extraConf": "\n".join([*lines, str(text)]), "extraConfMap": conf}
    return {**controller, "extraConfMap": conf}


def finished(design: Design, values: Object) -> Object:
    """From ours with the raw values on top, those that the chart gets."""
    logins = {name: own and _sshd(design, own) for name, own in _with_defaults(values, "loginset").items()}
    values = {**values, "nodesets": _with_defaults(values, "nodeset"), "loginsets": logins}
    # A compute pod reads SSSD's settings only as it starts, and the operator does not watch them.
    directory = _yaml.dump(sssd_conf(design.ldap, bool(design.settings["sunk_ldap"])), design.ldap.get("ca_file"))
    digest = {"kubemesh.cluster/files": hashlib.sha256(directory.encode()).hexdigest()[:16]}
    return merge(
        {**values, "controller": _controller(values)}, {"nodesetDefaults": {"metadata": {"annotations": digest}}}
    )


def mark(values: Object) -> str:
    return str(_raw.parts(values, "controller", "extraConfMap").get(_conf.MARK_KEY, ""))


def needs_cgroup_v2(values: Object) -> bool:
    return not re.search(
        r"(?im)^CgroupPlugin=(disabled|cgroup/v1|autodetect)", str(_raw.parts(values, "configFiles").get("cgroup.conf"))
    )


def _in_pods(values: Object, kind: str, name: str, beside: tuple[str, ...]) -> Object:
    own = merge(_raw.parts(values, f"{kind}Defaults"), _raw.parts(values, f"{kind}s", name))
    return {**{key: values.get(key) for key in _IN_EVERY_POD}, **{k: v for k, v in own.items() if k not in beside}}


def of_compute_pods(values: Object, group: str) -> Object:
    """All that is in a group's pods, so that they are replaced when it changes."""
    return _in_pods(values, "nodeset", group, _BESIDE_PODS)


def of_login_pods(values: Object) -> Object:
    return _in_pods(values, "loginset", "main", ("service", "replicas"))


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
