"""Values for SUNK's charts, 7.x and 8.x. They follow CoreWeave's documents: the charts themselves are licensed."""

from __future__ import annotations

import shlex

from ....module_utils._base._data import Object, Values
from ..settings import _settings, _users
from ._design import DATABASE_SECRET, DIRECTORY_SECRET, HOME_MOUNT, Design
from ._sizing import Group

_IMAGES = "ghcr.io/coreweave/slurm-containers"
# The Slurm build of each 7.x chart, by the first minor that has it.
_BUILDS = {0: "v25.05.3-coreweave.4", 4: "v25.05.3-coreweave.5", 5: "v25.05.3-coreweave.6"}
_NO_MONITORS = {"podMonitor": {"enabled": False}, "vmPodScrape": {"enabled": False}}
_ENROOT = {"CACHE": "/var/tmp/enroot-cache", "DATA": "/var/tmp/enroot-data"}


def operator(design: Design) -> Object:
    values = {
        # Its fork of the device plugin would clash with the cluster's.
        "nvidia-device-plugin": {"enabled": False},
        "moco": {"enabled": False},
        "operator": {**design.control, **design.resources("operator")},
    }
    if design.settings["sunk_generation"] == 7:
        values["operator"].update(_NO_MONITORS)
        values.update(syncer={**design.resources("syncer"), **_NO_MONITORS}, scheduler=dict(_NO_MONITORS))
    return values


def _image(design: Design, name: str) -> Object:
    """8.x has public images by default, and 7.x has CoreWeave's own registry."""
    if design.settings["sunk_generation"] == 8:
        return {}
    version = design.settings["sunk_chart_version"] or "0"
    minor = int(version.split(".")[1]) if _settings.major_of(version) == 7 else 0
    build = _BUILDS[max(first for first in _BUILDS if first <= minor)]
    return {"image": {"repository": f"{_IMAGES}/{name}", "tag": f"{build}-ubuntu22.04"}}


def _group(design: Design, group: Group) -> Object:
    gpus = {"gresGpu": f"{group.gpu_type or 'nvidia'}:{group.gpus}"} if group.gpus else {}
    return {
        "enabled": True,
        "definitions": [f"{group.name}-base"],
        "replicas": len(group.nodes),
        "resources": group.resources,
        "skuCpu": str(group.cpus),
        "partitionConfig": {"DefMemPerCPU": group.memory_per_cpu},
        **group.placement,
        **gpus,
        **({"env": design.driver_env} if gpus and design.driver_env else {}),
        **_image(design, "controller-extras"),
    }


def _oneshot(*lines: str) -> Object:
    return {
        "type": "oneshot",
        "timeoutUp": 30000,
        "timeoutDown": 0,
        "script": "\n".join(["#!/usr/bin/env bash", *lines, ""]),
    }


def _compute(design: Design) -> Object:
    s6, driver = {}, design.settings["platform"]["driver_dir"]
    pyxis: Values = {"enabled": design.settings["sunk_pyxis"]}
    if design.settings["sunk_pyxis"]:
        paths = {f"ENROOT_{kind}_PATH": f"{folder}/user-$(id -u)" for kind, folder in _ENROOT.items()}
        pyxis.update(
            # The pod is privileged anyway, and the chart's default names a profile that hosts do not have.
            appArmorProfile="unconfined",
            plugstackOptions=["container_scope=job"],
            enrootConfig={**paths, "ENROOT_TEMP_PATH": "/enroot"},
        )
        s6["enroot-dirs"] = _oneshot(f"install -d -m 1777 {' '.join(_ENROOT.values())} /enroot")
    if driver and design.gpu_groups:
        libraries, smi = shlex.quote(f"{driver}/lib64"), shlex.quote(f"{driver}/bin/nvidia-smi")
        s6["nvidia-setup"] = _oneshot(
            f"[ -d {libraries} ] || exit 0",
            f"echo {libraries} >/etc/ld.so.conf.d/nvidia.conf",
            "ldconfig",
            f"ln -sf {smi} /usr/local/bin/nvidia-smi",
        )
    return {
        "reservedMemory": design.settings["sunk_reserved_memory"],
        "cacheDropper": {"enabled": False},
        "securityContext": {"privileged": True},
        "pyxis": pyxis,
        **({"s6": s6} if s6 else {}),
        "nodes": {
            # Some releases want every group to layer a definition in.
            **{f"{group.name}-base": {"enabled": False} for group in design.groups},
            **{group.name: _group(design, group) for group in design.groups},
        },
    }


def _nsscache(design: Design) -> Object:
    ldap, bound = design.ldap, "bind_dn" in design.ldap
    classes = {"passwd": "posixAccount", "group": "posixGroup", "shadow": "shadowAccount", "sshkey": "ldapPublicKey"}
    if ldap["schema"] == "AD":
        classes = {**dict.fromkeys(classes, "user"), "group": "group"}
    default = {
        "source": "ldap",
        "cache": "files",
        "maps": ["passwd", "shadow", "group", "sshkey"],
        "timestamp_dir": "/var/lib/nsscache",
        "files_dir": "/etc/nsscache",
        "files_cache_filename_suffix": "cache",
        "ldap_uri": ldap["uri"],
        "ldap_base": ldap["base"],
        "ldap_scope": "sub",
        "ldap_rfc2307bis": int(ldap["schema"] == "rfc2307bis"),
        "ldap_default_shell": "/bin/bash",
        **({"ldap_bind_dn": ldap["bind_dn"]} if bound else {}),
        **({"ldap_ad": 1} if ldap["schema"] == "AD" else {}),
        **({"ldap_tls_starttls": 1} if ldap["start_tls"] else {}),
    }
    filters = {name: {"ldap_filter": f"(objectClass={kind})"} for name, kind in classes.items()}
    return {"enabled": True, "existingSecret": DIRECTORY_SECRET, "nsscacheConfig": {"default": default, **filters}}


def _directory_7(design: Design, compute: Object) -> Object:
    ldap = design.ldap
    if not _settings.uses_sssd(design.settings):
        sources = {"passwd": ["files", "cache"], "group": ["files", "cache"], "shadow": []}
        own = {"cronJobSchedule": "* * * * *", "tolerations": design.control["tolerations"], "nsswitchConfig": sources}
        return {"nsscache": {**_nsscache(design), **own, **design.resources("directory")}}
    bind = {"bindDn": ldap["bind_dn"], "existingSecret": DIRECTORY_SECRET} if "bind_dn" in ldap else {}
    directory = {
        "name": "site",
        "enabled": True,
        "ldapUri": ldap["uri"],
        "user": {"searchBase": ldap["base"], **bind},
        "schema": ldap["schema"],
        "startTLS": ldap["start_tls"],
        "ignoreGroupMembers": True,
        "overrideHomeDir": "/home/%u",
        "fallbackHomeDir": "/home/%u",
        "defaultShell": "/bin/bash",
    }
    service = {"directoryService": {"directories": [directory]}}
    return {
        "nsscache": {"enabled": False},
        "sssdContainer": {"enabled": True},
        "compute": {**compute, **service},
        **service,
    }


def _shared(design: Design) -> Object:
    topology = (
        {"TopologyPlugin": "topology/tree", "TopologyParam": "TopoOptional"} if design.settings["sunk_topology"] else {}
    )
    return {"munge": design.resources("munge"), "slurmConfig": {"DefMemPerCPU": design.memory_per_cpu, **topology}}


def _volume(design: Design, size: str) -> Object:
    return {"storageClassName": design.storage_class, "size": size}


def _login_service(design: Design) -> Object:
    # A cloud's balancer finds the node with the pod. Cilium announces from any node, where Local would drop SSH.
    balanced = "Local" if design.settings["platform"]["cloud_balancer"] else "Cluster"
    policy = {"ClusterIP": "", "NodePort": "Cluster", "LoadBalancer": balanced}[design.settings["sunk_login_service"]]
    return {"type": design.settings["sunk_login_service"], "externalTrafficPolicy": policy}


def _slurm_7(design: Design) -> Object:
    def pod(name: str, image: str = "") -> Object:
        return {**design.control, **design.resources(name), **(_image(design, image) if image else {})}

    compute, group = _compute(design), {"podSecurityContext": {"fsGroup": 401}}
    tolerations = {"tolerations": design.control["tolerations"]}
    mysql = {"affinity": design.control["affinity"], "persistence": _volume(design, design.sizes["mysql"])}
    return {
        **_shared(design),
        "clusterName": design.settings["sunk_cluster_name"],
        "global": {
            "cks": False,
            "nodeSelector": {"affinity": None},
            "volumes": [design.home_volume],
            "volumeMounts": [dict(HOME_MOUNT)],
        },
        "controller": {
            **pod("controller", "controller"),
            **group,
            "stateVolume": _volume(design, design.sizes["state"]),
        },
        "rest": pod("rest", "controller"),
        "accounting": pod("accounting", "controller"),
        "login": {
            **pod("login", "controller-extras"),
            **group,
            "replicas": 1,
            "service": _login_service(design),
            "sshKeyVolume": {**_volume(design, "1Gi"), "accessModes": ["ReadWriteOnce"]},
            "loginController": dict(_NO_MONITORS),
            "directoryCache": dict(_NO_MONITORS),
        },
        "compute": compute,
        "moco": {"enabled": True, "mysqlCluster": {**mysql, **design.resources("mysql")}},
        "mysql": {"enabled": False},
        "scheduler": {**pod("scheduler"), "enabled": True, "priorityClassName": "", "scope": {"type": "namespace"}},
        "syncer": {**pod("syncer"), "enabled": True},
        "secretJob": tolerations,
        "cleanupCompleting": tolerations,
        **_directory_7(design, compute),
    }


def _slurm_8(design: Design) -> Object:
    given, group = design.settings["sunk_database"], design.ldap.get("group", _users.GROUP)
    database: Object = {"backend": "moco"}
    mysql = {
        "database": {
            "mysqlCluster": {**design.resources("mysql"), "persistence": _volume(design, design.sizes["mysql"])}
        }
    }
    if given:
        where = {"storageHost": given["host"], "storagePort": given["port"], "storageLoc": given["name"]}
        database, mysql = (
            {"backend": "external", **where, "storageUser": given["user"], "existingSecret": DATABASE_SECRET},
            {},
        )
    return {
        **_shared(design),
        **mysql,
        "slurmCluster": {"spec": design.control},
        "storage": [{"name": design.home_claim, "mountPath": "/home", "create": False}],
        "controller": {**design.resources("controller"), "stateVolume": _volume(design, design.sizes["state"])},
        "accounting": {**design.resources("accounting"), "database": database},
        "login": {
            "groups": [{"name": group, "groupPods": True, "userPods": False}],
            "common": {"pod": {**design.control, **design.resources("login")}, "service": _login_service(design)},
            "sshKeyVolume": {**_volume(design, "1Gi"), "accessModes": ["ReadWriteOnce"]},
        },
        # With the scheduler or low-profile requests, each compute pod asks for 10 CPUs. gpusd needs VictoriaMetrics.
        "compute": {**_compute(design), "lowProfileRequests": False, "gpusd": {"enabled": False}},
        "scheduler": {"enabled": False},
        "syncer": design.resources("syncer"),
        "nsscache": {
            **_nsscache(design),
            "groups": [group],
            "overrideHomeDirectory": "/home/%%u",
            # Each of its syncs would delete the associations that we make.
            "slurmUserProvisioning": {"enabled": False},
        },
    }


def slurm(design: Design) -> Object:
    return _slurm_7(design) if design.settings["sunk_generation"] == 7 else _slurm_8(design)


def declared(values: Object) -> dict[str, tuple[Object, str]]:
    """For each group in the final values, its pods' resources and its Gres."""
    groups = ((values.get("compute") or {}).get("nodes") or {}).items()
    return {
        name: (own.get("resources") or {}, f"gpu:{own['gresGpu']}" if own.get("gresGpu") else "")
        for name, own in groups
        if own and own.get("enabled")
    }
