"""`gcloud container`. An operation ends at the next call, unless its type is held."""

from __future__ import annotations

import os
import sys
from datetime import datetime
from pathlib import Path

from . import compute
from .command import Call, Refused, command, named
from .state import PROJECT, REGION, Json

_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}
_NODE_FLAGS = "location async machine-type num-nodes disk-size node-labels node-taints accelerator service-account"
_WINDOW_FLAGS = "maintenance-window-start maintenance-window-end maintenance-window-recurrence"


def _error(code: int, message: str) -> Refused:
    return Refused(f"ResponseError: code={code}, message={message}")


def _cluster(call: Call, name: str) -> Json:
    there = [each for each in call.state["clusters"] if each["location"] == call.zone()]
    return named(there, name, f"ResponseError: code=404, message=Not found: cluster {name}.")


def _changeable(call: Call, name: str) -> Json:
    cluster = _cluster(call, name)
    for operation in call.state["operations"]:
        if operation["status"] != "DONE" and _target(operation)[1] == name:
            raise _error(400, f"Cluster is running incompatible operation {operation['name']}.")
    return cluster


def _pool(cluster: Json, name: str) -> Json:
    return named(cluster.get("nodePools", []), name, f"ResponseError: code=404, message=Not found: node pool {name}.")


def _target(operation: Json) -> tuple[str, str, str]:
    """Its zone, cluster and pool."""
    parts = [*operation["targetLink"].split("/"), "", ""]
    return parts[7], parts[9], parts[11]


def start(state: Json, kind: str, cluster: Json, pool: str = "") -> Json:
    link = f"https://container.googleapis.com/v1/projects/1234/zones/{cluster['location']}/clusters/{cluster['name']}"
    operation = {
        "name": f"operation-{len(state['operations']) + 1}",
        "operationType": kind,
        "status": "RUNNING",
        "targetLink": link + (f"/nodePools/{pool}" if pool else ""),
        "zone": cluster["location"],
    }
    state["operations"].append(operation)
    return operation


def _fill(state: Json, pool: Json) -> str:
    """Starts its missing nodes, or says why they cannot be."""
    group, config = state["groups"][compute.group_of(pool)], pool["config"]
    limits = state["limits"]
    why = "".join(
        f"[GCE_QUOTA_EXCEEDED]: Instance creation failed: Quota '{metric}' exceeded. Limit: {limits[metric]}.0."
        for metric in compute.exceeded(state, config, group["wanted"] - group["running"])[:1]
    )
    if config["machineType"] in state["sold_out"]:
        why = "[GCE_STOCKOUT]: The zone does not have enough resources available to fulfill the request."
    pool.pop("statusMessage", None)
    pool.update({"status": "ERROR", "statusMessage": why} if why else {"status": "RUNNING"})
    group["running"] = group["running"] if why else group["wanted"]
    return why


def _remove(state: Json, cluster: Json, pool: Json) -> None:
    del state["groups"][compute.group_of(pool)]
    cluster["nodePools"].remove(pool)
    if not cluster["nodePools"]:
        del cluster["nodePools"]  # JSON from Google has no empty lists


def advance(state: Json) -> None:
    for operation in state["operations"]:
        kind, (zone, name, pool), why = operation["operationType"], _target(operation), ""
        if operation["status"] == "DONE" or kind in state["held"]:
            continue
        cluster = named([each for each in state["clusters"] if each["location"] == zone], name, "")
        if kind == "CREATE_CLUSTER":
            why = _fill(state, cluster["nodePools"][0])
            cluster.update({"status": "ERROR", "statusMessage": why} if why else {"status": "RUNNING"})
        elif kind in ("CREATE_NODE_POOL", "SET_NODE_POOL_SIZE"):
            why = _fill(state, _pool(cluster, pool))
        elif kind == "DELETE_NODE_POOL":
            _remove(state, cluster, _pool(cluster, pool))
        elif kind == "DELETE_CLUSTER":
            for each in list(cluster.get("nodePools", [])):
                _remove(state, cluster, each)
            state["clusters"].remove(cluster)
        operation.update({"status": "DONE"}, **({"error": {"code": 8, "message": why}} if why else {}))


def _taints(call: Call) -> list[Json]:
    written = [(key, *rest.split(":")) for key, rest in call.pairs("node-taints").items()]
    return [{"key": key, "value": value, "effect": _EFFECTS[effect]} for key, value, effect in written]


def _new_pool(call: Call, cluster: str, name: str) -> Json:
    machine, labels = call.flags.get("machine-type", "e2-medium"), call.pairs("node-labels")
    if machine not in compute.MACHINES:
        raise _error(400, f'Machine type "{machine}" does not exist in zone "{call.zone()}".')
    if reserved := [key for key in labels if key.startswith(("cloud.google.com/", "kubernetes.io/"))]:
        raise _error(400, f'Node labels with key "{reserved[0]}" are managed by GKE or Kubernetes and must not be set.')
    config = {"machineType": machine, "diskSizeGb": int(call.flags.get("disk-size", 100)), "diskType": "pd-balanced"}
    config |= {key: value for key, value in (("labels", labels), ("taints", _taints(call))) if value}
    config["serviceAccount"] = account = call.flags.get("service-account", "default")
    if account not in ("default", *(each["email"] for each in call.state["accounts"])):
        raise _error(400, f'Service account "{account}" does not exist.')
    if gpu := call.pairs("accelerator"):
        own = compute.MACHINES[machine][3]
        if own != {gpu["type"]: int(gpu["count"])} and not machine.startswith("n1-"):
            raise _error(400, f'Accelerator type "{gpu["type"]}" is not compatible with machine type "{machine}".')
        driver = {"gpuDriverVersion": gpu.get("gpu-driver-version", "installation_disabled").upper()}
        config["accelerators"] = [
            {"acceleratorType": gpu["type"], "acceleratorCount": gpu["count"], "gpuDriverInstallationConfig": driver}
        ]
    nodes = int(call.flags.get("num-nodes", 3))
    # A pool that lacks GPU quota is accepted, and never fills.
    if short := [metric for metric in compute.exceeded(call.state, config, nodes) if "GPUS" not in metric]:
        raise _error(403, f'Insufficient regional quota to satisfy request: resource "{short[0]}".')
    group = f"gke-{cluster}-{name}-{len(call.state['operations']):08x}-grp"
    call.state["groups"][group] = {"wanted": nodes, "running": 0}
    url = f"https://www.googleapis.com/compute/v1/projects/{PROJECT}/zones/{call.zone()}/instanceGroupManagers/{group}"
    return {
        "name": name,
        "config": config,
        "initialNodeCount": nodes,
        "instanceGroupUrls": [url],
        "status": "PROVISIONING",
    }


def _write_kubeconfig(call: Call, cluster: Json) -> None:
    """Into whatever KUBECONFIG names, and as the current context."""
    import yaml

    path = Path(os.environ.get("KUBECONFIG", "").split(":")[0] or Path.home() / ".kube/config")
    config = (yaml.safe_load(path.read_text()) if path.exists() else None) or {"apiVersion": "v1", "kind": "Config"}
    name = f"gke_{PROJECT}_{cluster['location']}_{cluster['name']}"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "gke-gcloud-auth-plugin"}
    entries = {
        "cluster": call.state["endpoint"],
        "user": {"exec": plugin | {"provideClusterInfo": True}},
        "context": {"cluster": name, "user": name},
    }
    for kind, entry in entries.items():
        others = [each for each in config.get(f"{kind}s", []) if each["name"] != name]
        config[f"{kind}s"] = [*others, {"name": name, kind: entry}]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(config | {"current-context": name}))


def _window(call: Call) -> Json:
    if not call.flags.keys() & set(_WINDOW_FLAGS.split()):
        return {}
    start, end, recurrence = map(call.required, _WINDOW_FLAGS.split())
    hours = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() / 3600
    if hours < 4 or hours * 4 * len(recurrence.partition("BYDAY=")[2].split(",")) < 48:
        raise _error(400, "Error validating maintenance policy: must allow 48 hours of maintenance in 32 days.")
    return {"recurringWindow": {"window": {"startTime": start, "endTime": end}, "recurrence": recurrence}}


@command(
    "container clusters update",
    "container.clusters.update",
    f"location async {_WINDOW_FLAGS} add-maintenance-exclusion-name add-maintenance-exclusion-scope "
    "add-maintenance-exclusion-until-end-of-support remove-maintenance-exclusion",
)
def update_cluster(call: Call) -> object:
    cluster = _changeable(call, call.names[0])
    window = cluster["maintenancePolicy"].setdefault("window", {})
    window.update(_window(call))
    if name := call.flags.get("add-maintenance-exclusion-name"):
        call.required("add-maintenance-exclusion-until-end-of-support")
        scope = call.required("add-maintenance-exclusion-scope").upper()
        options = {"scope": scope, "endTimeBehavior": "UNTIL_END_OF_SUPPORT"}
        window.setdefault("maintenanceExclusions", {})[name] = {"maintenanceExclusionOptions": options}
    if name := call.flags.get("remove-maintenance-exclusion"):
        del window["maintenanceExclusions"][name]
    return start(call.state, "SET_MAINTENANCE_POLICY", cluster)


@command("container clusters list", "container.clusters.list")
def clusters(call: Call) -> object:
    return call.state["clusters"]


@command("container operations list", "container.operations.list", "location")
def operations(call: Call) -> object:
    zone = call.zone()
    return [each for each in call.state["operations"] if each["zone"] == zone]


@command(
    "container clusters create",
    "container.clusters.create",
    f"{_NODE_FLAGS} labels release-channel workload-pool network subnetwork enable-ip-alias enable-network-policy "
    f"enable-managed-prometheus monitoring create-subnetwork {_WINDOW_FLAGS}",
)
def create_cluster(call: Call) -> object:
    name, flags = call.names[0], call.flags
    print("Note: Your Pod address range and your quota limit the number of nodes.", file=sys.stderr)
    if any((each["name"], each["location"]) == (name, call.zone()) for each in call.state["clusters"]):
        raise _error(409, f"Already exists: projects/{PROJECT}/zones/{call.zone()}/clusters/{name}.")
    if (pool := flags.get("workload-pool")) not in (None, f"{PROJECT}.svc.id.goog"):
        raise _error(400, f"Currently, the only supported workload pool for this cluster is {PROJECT}.svc.id.goog.")
    components = flags.get("monitoring", "SYSTEM,DCGM").replace("SYSTEM", "SYSTEM_COMPONENTS").split(",")
    if {"subnetwork", "create-subnetwork"} <= flags.keys():
        raise Refused("Cannot specify both --subnetwork and --create-subnetwork at the same time.")
    subnetwork = call.pairs("create-subnetwork").get("name") or flags.get("subnetwork", "default")
    cluster = {
        "name": name,
        "location": call.zone(),
        "status": "PROVISIONING",
        "autopilot": {},
        "network": flags.get("network", "default"),
        "subnetwork": subnetwork,
        "networkConfig": {"subnetwork": f"projects/{PROJECT}/regions/{REGION}/subnetworks/{subnetwork}"},
        "releaseChannel": {"channel": flags.get("release-channel", "regular").upper()},
        "monitoringConfig": {
            "componentConfig": {"enableComponents": components},
            "managedPrometheusConfig": {"enabled": True},
        },
        "endpoint": "198.18.2.1",
        "maintenancePolicy": {"resourceVersion": "1", **({"window": window} if (window := _window(call)) else {})},
        "masterAuth": {"clientKey": "a-key-that-must-not-be-shown"},
        "nodePools": [_new_pool(call, name, "default-pool")],
        **({"resourceLabels": call.pairs("labels")} if "labels" in flags else {}),
        **({"workloadIdentityConfig": {"workloadPool": pool}} if pool else {}),
        **({"networkPolicy": {"enabled": True, "provider": "CALICO"}} if "enable-network-policy" in flags else {}),
    }
    call.state["clusters"].append(cluster)
    start(call.state, "CREATE_CLUSTER", cluster)
    if "async" not in flags:
        _write_kubeconfig(call, cluster)
    return cluster


@command("container clusters delete", "container.clusters.delete", "location async")
def delete_cluster(call: Call) -> None:
    cluster = _changeable(call, call.names[0])
    cluster["status"] = "STOPPING"
    start(call.state, "DELETE_CLUSTER", cluster)
    defaults = call.state["config"]["container"]
    if "async" not in call.flags and defaults.get("cluster") == cluster["name"]:
        del defaults["cluster"]


@command("container clusters get-credentials", "container.clusters.get", "location")
def credentials(call: Call) -> None:
    _write_kubeconfig(call, _cluster(call, call.names[0]))


@command("container clusters resize", "container.clusters.update", "location async node-pool num-nodes")
def resize(call: Call) -> None:
    cluster = _changeable(call, call.names[0])
    pool = _pool(cluster, call.required("node-pool"))
    call.state["groups"][compute.group_of(pool)]["wanted"] = int(call.required("num-nodes"))
    start(call.state, "SET_NODE_POOL_SIZE", cluster, pool["name"])


@command(
    "container node-pools create",
    "container.clusters.update",
    f"{_NODE_FLAGS} cluster max-surge-upgrade max-unavailable-upgrade",
)
def create_pool(call: Call) -> object:
    cluster, name = _changeable(call, call.required("cluster")), call.names[0]
    if cluster["autopilot"].get("enabled"):
        raise _error(400, "Autopilot node pools cannot be accessed or modified.")
    if name in [pool["name"] for pool in cluster.get("nodePools", [])]:
        raise _error(409, f"Already exists: node pool {name}.")
    pool = _new_pool(call, cluster["name"], name)
    cluster.setdefault("nodePools", []).append(pool)
    return start(call.state, "CREATE_NODE_POOL", cluster, name)


@command("container node-pools update", "container.clusters.update", "location async cluster node-taints")
def update_pool(call: Call) -> object:
    cluster = _changeable(call, call.required("cluster"))
    config = _pool(cluster, call.names[0])["config"]
    config["taints"] = _taints(call)
    if not config["taints"]:
        del config["taints"]
    return start(call.state, "UPGRADE_NODES", cluster, call.names[0])


@command("container node-pools delete", "container.clusters.update", "location async cluster")
def delete_pool(call: Call) -> object:
    cluster = _changeable(call, call.required("cluster"))
    _pool(cluster, call.names[0])["status"] = "STOPPING"
    return start(call.state, "DELETE_NODE_POOL", cluster, call.names[0])
