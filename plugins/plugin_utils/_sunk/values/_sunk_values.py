"""Values for SUNK's charts, 7.x and 8.x. They follow CoreWeave's documents: the charts themselves are licensed."""

from __future__ import annotations

import shlex

from ....module_utils._base._data import Object, Values
from ..._base.kube._chart_values import merge
from ..settings import _conflicts, _users
from . import _conf, _raw, _sunk_directory, _sunk_topology
from ._design import DATABASE_SECRET, HOME_MOUNT, Design, image_parts
from ._sizing import Group

_IMAGES = "ghcr.io/coreweave/slurm-containers"
# The Slurm build of each 7.x chart, by the first minor that has it.
_BUILDS = {0: "v25.05.3-coreweave.4", 4: "v25.05.3-coreweave.5", 5: "v25.05.3-coreweave.6"}
_NO_MONITORS = {"podMonitor": {"enabled": False}, "vmPodScrape": {"enabled": False}}
# The guide's base values turn these off.
_UNUSED_7 = ("autoPartition", "cacheDropper", "sunkDevicePlugin", "sunkScheduler")
_SCRIPTS = "slurm-site-{}"
# What of the values is in no compute pod: at the top, under `compute`, and in a group.
_BESIDE_PODS = (
    *("accounting", "cleanupCompleting", "controller", "database", "login", "moco", "mysql", "partitions", "rest"),
    *("scheduler", "secretJob", "slurmConfig", "syncer", "nsscache", "compute", *_UNUSED_7),
)
_BESIDE_PODS_COMPUTE = ("nodes", "partitions", "partitionBaseConfig", "managedPrologConfig", "managedEpilogConfig")
_BESIDE_PODS_GROUP = ("partitionConfig", "createPartition", "replicas")
_ENROOT = {"CACHE": "/var/tmp/enroot-cache", "DATA": "/var/tmp/enroot-data"}


def operator(design: Design) -> Object:
    values = {
        **design.pull_secrets,
        # Its fork of the device plugin would clash with the cluster's.
        "nvidia-device-plugin": {"enabled": False},
        "moco": {"enabled": False},
        "operator": {**design.control, **design.resources("operator")},
    }
    if design.settings["sunk_generation"] == 7:
        values["operator"].update(_NO_MONITORS)
        values.update(syncer={**design.resources("syncer"), **_NO_MONITORS}, scheduler=dict(_NO_MONITORS))
    return values


def _image(design: Design, name: str, role: str = "") -> Object:
    """8.x has public images by default, and 7.x has CoreWeave's own registry."""
    if own := design.settings["sunk_images"].get(role):
        return {"image": image_parts(own)}
    if design.settings["sunk_generation"] == 8:
        return {}
    version = design.settings["sunk_chart_version"] or "0"
    minor = int(version.split(".")[1]) if _conflicts.major_of(version) == 7 else 0
    build = _BUILDS[max(first for first in _BUILDS if first <= minor)]
    return {"image": {"repository": f"{_IMAGES}/{name}", "tag": f"{build}-ubuntu22.04"}}


def _group(design: Design, group: Group, partition: _conf.Line) -> Object:
    gpus = {"gresGpu": f"{group.gpu_type or 'nvidia'}:{group.gpus}"} if group.gpus else {}
    return {
        "enabled": True,
        "definitions": [f"{group.name}-base"],
        "replicas": len(group.nodes),
        "resources": group.resources,
        "skuCpu": str(group.cpus),
        **({"createPartition": False} if _is_declared(design, group.name, partition) else {}),
        "partitionConfig": partition.keys,
        **group.placement,
        **gpus,
        **({"env": design.driver_env} if gpus and design.driver_env else {}),
        **_image(design, "controller-extras", "compute"),
    }


def _is_declared(design: Design, name: str, partition: _conf.Line) -> bool:
    """Whether it is in the chart's own list. 8.x lets no partition that it generates be the default."""
    if partition.groups == [name] and name in (group.name for group in design.groups):
        return design.settings["sunk_generation"] == 8 and "Default" in partition.keys
    return name != _conf.ALL or bool(design.settings["sunk_partitions"])


def _partitions(design: Design) -> Object:
    found: Object = {}
    for name, line in _conf.partitions(design).items():
        if _is_declared(design, name, line):
            keys = {
                "Nodes": ",".join(line.groups) or "ALL",
                "Default": "YES" if name == _conf.ALL else "NO",
                **line.keys,
            }
            as_text = " ".join(f"{key}={value}" for key, value in keys.items())
            found[name] = as_text if design.settings["sunk_generation"] == 7 else {"enabled": True, "config": keys}
    return {"partitions": found} if found else {}


def _s6(script: str, seconds: int) -> Object:
    return {"type": "oneshot", "timeoutUp": 1000 * seconds, "timeoutDown": 0, "script": script}


def _oneshot(*lines: str) -> Object:
    return _s6("\n".join(["#!/usr/bin/env bash", *lines, ""]), 30)


def _startup(design: Design, role: str) -> Object:
    script = design.settings["sunk_startup_scripts"].get(role)
    return {"site-startup": _s6(script, 600)} if script else {}


def objects(design: Design) -> list[Object]:
    """7.x takes scripts only from ConfigMaps."""
    scripts = _conf.scripts(design).items() if design.settings["sunk_generation"] == 7 else ()
    return [design.object("v1", "ConfigMap", _SCRIPTS.format(kind), data=files) for kind, files in scripts if files]


def _scripts(design: Design) -> Object:
    scripts = {kind: files for kind, files in _conf.scripts(design).items() if files}
    if design.settings["sunk_generation"] == 7:
        return {f"{kind}ConfigMap": _SCRIPTS.format(kind) for kind in scripts}
    return {f"managed{kind.title()}Config": files for kind, files in scripts.items()}


def _compute(design: Design) -> Object:
    partitions = _conf.partitions(design)
    s6, driver = _startup(design, "compute"), design.settings["platform"]["driver_dir"]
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
        **({"generateTopology": False} if _sunk_topology.switches(design) else {}),
        **_scripts(design),
        "nodes": {
            # Some releases want every group to layer a definition in.
            **{f"{group.name}-base": {"enabled": False} for group in design.groups},
            **{group.name: _group(design, group, partitions[group.name]) for group in design.groups},
        },
    }


def _shared(design: Design) -> Object:
    topology = (
        {"TopologyPlugin": "topology/tree", "TopologyParam": "TopoOptional"} if design.settings["sunk_topology"] else {}
    )
    # The charts enforce limits unless the key is empty.
    own = {**topology, **({"AccountingStorageEnforce": ""} if design.enforce_limits is False else {})}
    conf: Values = _conf.keys(design, own, f"/etc/slurm/prolog.d/{_conf.GPU_CHECK}")
    if not design.settings["sunk_cgroups"]:
        conf["cgroupConfig"] = {"CgroupPlugin": "disabled"}
    return {"munge": design.resources("munge"), "slurmConfig": conf}


def _controller(design: Design) -> Object:
    topology = {"etcConfigMap": _sunk_topology.NAME} if _sunk_topology.switches(design) else {}
    return {"stateVolume": _volume(design, design.sizes["state"]), **topology}


def _login_address(design: Design) -> Object:
    """The charts document only annotations for it."""
    address = design.settings["sunk_login_address"]
    return (
        {"annotations": dict.fromkeys(("lbipam.cilium.io/ips", "metallb.io/loadBalancerIPs"), address)}
        if address
        else {}
    )


def _volume(design: Design, size: str) -> Object:
    return {"storageClassName": design.storage_class, "size": size}


def _login_service(design: Design) -> Object:
    # A cloud's balancer finds the node with the pod. Cilium announces from any node, where Local would drop SSH.
    balanced = "Local" if design.settings["platform"]["cloud_balancer"] else "Cluster"
    policy = {"ClusterIP": "", "NodePort": "Cluster", "LoadBalancer": balanced}[design.settings["sunk_login_service"]]
    return {"type": design.settings["sunk_login_service"], "externalTrafficPolicy": policy}


def _scheduler_7(design: Design) -> Object:
    """As the guide's base values have it."""
    types = {f"NVIDIA_{group.gpu_type.upper()}": group.gpu_type for group in design.gpu_groups if group.gpu_type}
    return {"slurm": {"protocolVersion": "24_11"}, **({"scheduler": {"gpuTypes": types}} if types else {})}


def _slurm_7(design: Design) -> Object:
    def pod(name: str, image: str = "") -> Object:
        return {**design.control, **design.resources(name), **(_image(design, image, name) if image else {})}

    compute, group = {**_compute(design), **_partitions(design)}, {"podSecurityContext": {"fsGroup": 401}}
    address, startup = _login_address(design), _startup(design, "login")
    tolerations = {"tolerations": design.control["tolerations"]}
    mysql = {"affinity": design.control["affinity"], "persistence": _volume(design, design.sizes["mysql"])}
    return {
        **_shared(design),
        **design.pull_secrets,
        **{name: {"enabled": False} for name in _UNUSED_7},
        "clusterName": design.settings["sunk_cluster_name"],
        "global": {
            "cks": False,
            "nodeSelector": {"affinity": None},
            "volumes": [design.home_volume, *design.mounts[0]],
            "volumeMounts": [dict(HOME_MOUNT), *design.mounts[1]],
        },
        "controller": {**pod("controller", "controller"), **group, **_controller(design)},
        "rest": pod("rest", "controller"),
        "accounting": pod("accounting", "controller"),
        "login": {
            **pod("login", "controller-extras"),
            **group,
            "replicas": 1,
            "service": {**_login_service(design), **({"metadata": {"global": address}} if address else {})},
            **({"s6": startup} if startup else {}),
            "sshKeyVolume": {**_volume(design, "1Gi"), "accessModes": ["ReadWriteOnce"]},
            "loginController": dict(_NO_MONITORS),
            "directoryCache": dict(_NO_MONITORS),
        },
        "compute": compute,
        "moco": {"enabled": True, "mysqlCluster": {**mysql, **design.resources("mysql")}},
        "mysql": {"enabled": False},
        "scheduler": {
            **pod("scheduler"),
            "enabled": True,
            "priorityClassName": "",
            "scope": {"type": "namespace"},
            "config": _scheduler_7(design),
        },
        "syncer": {**pod("syncer"), "enabled": True},
        "secretJob": tolerations,
        "cleanupCompleting": tolerations,
        **_sunk_directory.for_7(design, compute),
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
    mounts = {key: own for key, own in zip(("volumes", "volumeMounts"), design.mounts) if own}
    login = {**design.control, **design.resources("login"), **mounts, **_image(design, "", "login")}
    startup = _startup(design, "login")
    return {
        **_shared(design),
        **mysql,
        **_partitions(design),
        "slurmCluster": {"spec": {**design.control, **design.pull_secrets}},
        "storage": [{"name": design.home_claim, "mountPath": "/home", "create": False}],
        "controller": {**design.resources("controller"), **_controller(design)},
        "accounting": {**design.resources("accounting"), "database": database},
        "login": {
            "groups": [{"name": group, "groupPods": True, "userPods": False}],
            "common": {"pod": login, "service": {**_login_service(design), **_login_address(design)}},
            **({"s6": startup} if startup else {}),
            "sshKeyVolume": {**_volume(design, "1Gi"), "accessModes": ["ReadWriteOnce"]},
        },
        # With the scheduler or low-profile requests, each compute pod asks for 10 CPUs. gpusd needs VictoriaMetrics.
        "compute": {**_compute(design), **mounts, "lowProfileRequests": False, "gpusd": {"enabled": False}},
        "scheduler": {"enabled": False},
        "syncer": design.resources("syncer"),
        "nsscache": {**_sunk_directory.nsscache(design), "groups": [group], "overrideHomeDirectory": "/home/%%u"},
    }


def slurm(design: Design) -> Object:
    return _slurm_7(design) if design.settings["sunk_generation"] == 7 else _slurm_8(design)


def finished(_design: Design, values: Object) -> Object:
    """From ours with the raw values on top, those that the chart gets."""
    conf, groups = _raw.parts(values, "slurmConfig"), _raw.parts(values, "compute", "nodes").items()
    partitions = (values.get("partitions"), _raw.parts(values, "compute", "partitions"))
    of_groups = {name: _raw.parts(own, "partitionConfig") for name, own in groups}
    return merge(
        values, {"slurmConfig": {_conf.MARK_KEY: _conf.marked(conf.get(_conf.MARK_KEY), conf, *partitions, of_groups)}}
    )


def mark(values: Object) -> str:
    return str(_raw.parts(values, "slurmConfig").get(_conf.MARK_KEY, ""))


def needs_cgroup_v2(values: Object) -> bool:
    return bool(_raw.parts(values, "slurmConfig", "cgroupConfig").get("CgroupPlugin", "cgroup/v2") == "cgroup/v2")


def _without(values: Object, keys: tuple[str, ...]) -> Object:
    return {key: value for key, value in values.items() if key not in keys}


def _in_every_pod(values: Object) -> Object:
    directory = _without(_raw.parts(values, "nsscache"), ("nsscacheConfig", "slurmUserProvisioning"))
    return {**_without(values, _BESIDE_PODS), "nsscache": directory}


def of_compute_pods(values: Object, group: str) -> Object:
    """All that may be in a group's pods, so that they may be replaced when it changes."""
    groups = _raw.parts(values, "compute", "nodes")
    layers = [group, *(_raw.parts(groups, group).get("definitions") or [])]
    return {
        **_in_every_pod(values),
        "compute": _without(_raw.parts(values, "compute"), _BESIDE_PODS_COMPUTE),
        "groups": [_without(_raw.parts(groups, name), _BESIDE_PODS_GROUP) for name in layers],
        "files": _raw.parts(values, "controller").get("etcConfigMap"),
        "confinement": [_raw.parts(values, "slurmConfig", key) for key in ("cgroupConfig", "namespaceConfig")],
    }


def of_login_pods(values: Object) -> Object:
    return {**_in_every_pod(values), "login": _without(_raw.parts(values, "login"), ("service",))}


def declared(values: Object) -> dict[str, tuple[Object, str]]:
    """For each group in the final values, its pods' resources and its Gres."""
    groups = ((values.get("compute") or {}).get("nodes") or {}).items()
    return {
        name: (own.get("resources") or {}, f"gpu:{own['gresGpu']}" if own.get("gresGpu") else "")
        for name, own in groups
        if own and own.get("enabled")
    }
