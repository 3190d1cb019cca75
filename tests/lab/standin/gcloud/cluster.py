"""What GKE runs in a cluster, on a bare API server: `launch.py gcloud.cluster KUBECONFIG`.

The project's pools become Nodes, GKE's system workloads appear, and every pod is reported Ready. No container runs, so
webhooks are removed and MOCO's clusters are reported Available.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import ssl
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from support.kube import NODES, ApiError, Kube
from support.runtime import Json, forever, timestamp

from . import compute, state

_MERGE = "application/merge-patch+json"
_OWN_TOLERATION = {"key": "components.gke.io/gke-managed-components", "operator": "Exists"}
_SYSTEM = {
    "kube-system": (
        *("event-exporter-gke", "konnectivity-agent", "konnectivity-agent-autoscaler", "kube-dns"),
        *("kube-dns-autoscaler", "l7-default-backend", "metrics-server-v1.34.0"),
    ),
    "gmp-system": ("gmp-operator",),
    "gke-managed-cim": ("kube-state-metrics",),
}
# The add-on manager takes back any change to this one.
_RECONCILED = "/apis/apps/v1/namespaces/kube-system/deployments/l7-default-backend"
_WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute"}


def _create(kube: Kube, collection: str, item: Json) -> None:
    try:
        kube.request("POST", collection, item)
    except ApiError as error:
        if error.status != 409:
            raise


def _system(kube: Kube) -> None:
    _create(kube, "/apis/storage.k8s.io/v1/storageclasses", {"metadata": {"name": "premium-rwo"}, "provisioner": "pd"})
    for namespace, names in _SYSTEM.items():
        _create(kube, "/api/v1/namespaces", {"metadata": {"name": namespace}})
        for name in names:
            pod = {"containers": [{"name": "main", "image": f"gke.invalid/{name}"}], "tolerations": [_OWN_TOLERATION]}
            labels = {"k8s-app": name}
            spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
            kind = "statefulsets" if name == "kube-state-metrics" else "deployments"
            _create(kube, f"/apis/apps/v1/namespaces/{namespace}/{kind}", {"metadata": {"name": name}, "spec": spec})


def _nodes(project: Json) -> Iterator[Json]:
    for pool in (pool for cluster in project["clusters"] for pool in cluster.get("nodePools", [])):
        config = pool["config"]
        cpus, memory = compute.MACHINES[config["machineType"]][:2]
        labels = {
            **config.get("labels", {}),
            "cloud.google.com/gke-nodepool": pool["name"],
            "kubernetes.io/os": "linux",
        }
        taints = [{**taint, "effect": _EFFECTS[taint["effect"]]} for taint in config.get("taints", [])]
        capacity = {"cpu": str(cpus), "memory": f"{memory}Gi", "pods": "110"}
        for gpu in config.get("accelerators", []):
            labels["cloud.google.com/gke-accelerator"] = gpu["acceleratorType"]
            taints.append({"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"})
            if gpu["gpuDriverInstallationConfig"]["gpuDriverVersion"] != "INSTALLATION_DISABLED":
                capacity["nvidia.com/gpu"] = gpu["acceleratorCount"]
        allocatable = {**capacity, "cpu": f"{cpus * 1000 - 80}m", "memory": f"{memory * 830}Mi"}
        for number in range(1, project["groups"][compute.group_of(pool)]["running"] + 1):
            yield {
                "metadata": {"name": f"gke-{pool['name']}-{number}", "labels": labels},
                "spec": {"taints": taints},
                "status": {"capacity": capacity, "allocatable": allocatable},
            }


def _report(kube: Kube, path: str, condition: str, **status: str) -> None:
    now = timestamp()
    holds = {"type": condition, "status": "True", "reason": "StandIn", "message": "", "lastTransitionTime": now}
    beat = {"lastHeartbeatTime": now} if path.startswith(NODES) else {}
    kube.request("PATCH", f"{path}/status", {"status": {"conditions": [holds | beat], **status}}, _MERGE)


def _keep_nodes(kube: Kube) -> None:
    with state.opened() as project:
        wanted = {node["metadata"]["name"]: node for node in _nodes(project)}
    present = {node["metadata"]["name"]: node for node in kube.request("GET", NODES)["items"]}
    for name in present.keys() - wanted.keys():
        kube.request("DELETE", f"{NODES}/{name}")
    for name, node in wanted.items():
        if name not in present:
            _create(kube, NODES, node)
        beats = [each["lastHeartbeatTime"] for each in present.get(name, {}).get("status", {}).get("conditions", [])]
        if not beats or beats[0][:-2] != timestamp()[:-2]:  # every ten seconds
            _report(kube, f"{NODES}/{name}", "Ready")


def _step(kube: Kube) -> None:
    _keep_nodes(kube)
    for pod in kube.request("GET", "/api/v1/pods?fieldSelector=status.phase=Pending")["items"]:
        path = "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])
        _report(kube, path, "Ready", phase="Running" if pod["spec"]["restartPolicy"] == "Always" else "Succeeded")
    kube.request("DELETE", _WEBHOOKS)
    kube.request("PATCH", _RECONCILED, {"spec": {"template": {"spec": {"tolerations": [_OWN_TOLERATION]}}}}, _MERGE)
    with contextlib.suppress(ApiError):  # until MOCO is installed
        for item in kube.request("GET", "/apis/moco.cybozu.com/v1beta2/mysqlclusters")["items"]:
            if "status" not in item:
                path = "/apis/moco.cybozu.com/v1beta2/namespaces/{namespace}/mysqlclusters/{name}"
                _report(kube, path.format(**item["metadata"]), "Available")


def main() -> None:
    cluster = json.loads(Path(sys.argv[1]).read_text())["clusters"][0]["cluster"]
    context = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    server = urlsplit(cluster["server"])
    kube = Kube(str(server.hostname), server.port or 443, context, Path(os.environ["CLOUDSDK_CONFIG"], "token"))
    _system(kube)
    forever(lambda: _step(kube), 0.4, "GKE")
