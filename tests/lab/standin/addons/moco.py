"""Stand-in for MOCO's controller: one database pod for each MySQLCluster, under MOCO's names."""

from __future__ import annotations

import secrets
from collections.abc import Iterator

from support import web
from support.kube import owner_reference
from support.owned import Operator, listening, owned
from support.runtime import Json, forever, spawn

CLUSTERS = "/apis/moco.cybozu.com/v1beta2/mysqlclusters"
FINALIZER = "moco.cybozu.com/mysqlcluster"
USERS = ("ADMIN", "READONLY", "WRITABLE")
PORT, UID = 3306, 10000


def _mysqld(cluster: Json) -> Json | None:
    return next((one for one in cluster["spec"]["podTemplate"]["spec"]["containers"] if one["name"] == "mysqld"), None)


def objections(cluster: Json, _: Json | None) -> Iterator[str]:
    spec = cluster["spec"]
    if not _mysqld(cluster):
        yield "spec.podTemplate.spec.containers: Required value: required container mysqld is missing"
    if all(claim["metadata"]["name"] != "mysql-data" for claim in spec["volumeClaimTemplates"]):
        yield "spec.volumeClaimTemplates: Required value: required volume claim template mysql-data is missing"
    if spec.get("replicas", 1) % 2 == 0:
        yield "spec.replicas: Invalid value: replicas must be a positive odd number"


def _stateful_set(cluster: Json, name: str, labels: Json) -> Json:
    mysqld = (_mysqld(cluster) or {}) | listening(PORT)
    mysqld["envFrom"] = [{"secretRef": {"name": name}}]
    mysqld["volumeMounts"] = [*mysqld.get("volumeMounts", []), {"name": "mysql-data", "mountPath": "/var/lib/mysql"}]
    mysqld["securityContext"] = mysqld.get("securityContext", {}) | {"runAsUser": UID, "runAsGroup": UID}
    pod = cluster["spec"]["podTemplate"]["spec"] | {"containers": [mysqld]}
    # As upstream, deleting the MySQLCluster deletes its data.
    claims = [
        claim | {"metadata": claim["metadata"] | {"ownerReferences": [owner_reference(cluster)]}}
        for claim in cluster["spec"]["volumeClaimTemplates"]
    ]
    spec = {
        "serviceName": name,
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
        "volumeClaimTemplates": claims,
    }
    return owned(cluster, labels, "apps/v1", "StatefulSet", name, spec=spec)


def reconcile(operator: Operator, cluster: Json) -> None:
    kube, meta = operator.kube, cluster["metadata"]
    finalizers = [] if "deletionTimestamp" in meta else [FINALIZER]
    if meta.get("finalizers", []) != finalizers:
        kube.patch(kube.path_of(cluster), {"metadata": {"finalizers": finalizers}})
    if not finalizers:
        return
    name = f"moco-{meta['name']}"
    identity = {"name": "mysql", "instance": meta["name"], "created-by": "moco"}
    labels = {f"app.kubernetes.io/{key}": value for key, value in identity.items()}
    passwords = {f"{user}_PASSWORD": secrets.token_hex(16) for user in USERS}
    credentials = owned(cluster, labels, "v1", "Secret", name, stringData=passwords)
    if not kube.find(kube.path_of(credentials)):
        kube.create(credentials)
    service, database = (
        {"selector": labels, "ports": [{"name": "mysql", "port": PORT}]},
        _stateful_set(cluster, name, labels),
    )
    operator.keep(database, owned(cluster, labels, "v1", "Service", f"{name}-primary", spec=service))
    ready = bool(kube.get(kube.path_of(database))["status"].get("readyReplicas"))
    common = {"status": str(ready), "message": "", "lastTransitionTime": meta["creationTimestamp"]}
    conditions = [
        {"type": kind, "reason": "Healthy" if ready else "Incomplete", **common}
        for kind in ("StatefulSetReady", "Initialized", "Available", "Healthy")
    ]
    operator.report(cluster, conditions=conditions, currentPrimaryIndex=0)


def main() -> None:
    operator = Operator("moco-controller")
    spawn(web.admit, objections)
    forever(lambda: operator.each(CLUSTERS, reconcile), 1, "MySQLClusters")
