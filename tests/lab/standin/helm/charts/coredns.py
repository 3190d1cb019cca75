"""Stand-in for rke2-coredns: the DNS server and an idle autoscaler, with their default tolerations."""

from __future__ import annotations

from support.kube import admin_account, resource
from support.runtime import Json

from . import Release

NAME = "rke2-coredns"
# They are in images/catalog.py.
IMAGES: list[str] = []
TOLERATIONS = [
    {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"},
    {"key": "node-role.kubernetes.io/etcd", "operator": "Exists", "effect": "NoExecute"},
]
DEFAULTS: Json = {"tolerations": TOLERATIONS, "autoscaler": {"tolerations": TOLERATIONS}}


def _deployment(name: str, app: str, container: Json, values: Json) -> Json:
    pod: Json = {
        "serviceAccountName": "coredns",
        "priorityClassName": "system-cluster-critical",
        "dnsPolicy": "Default",
        "containers": [container],
        **{key: values[key] for key in ("tolerations", "nodeSelector", "affinity") if key in values},
    }
    labels = {"k8s-app": app}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    item = resource("apps/v1", "Deployment", name, spec=spec)
    item["metadata"]["labels"] = labels
    return item


def render(release: Release, values: Json) -> list[Json]:
    name = f"{release.name}-{NAME}"
    server = {
        "name": "coredns",
        "image": "docker.io/rancher/hardened-coredns:lab",
        "env": [{"name": "CLUSTER_DOMAIN", "value": values["global"].get("clusterDomain", "cluster.local")}],
        "startupProbe": {"tcpSocket": {"port": 8181}, "periodSeconds": 1, "failureThreshold": 120},
    }
    autoscaler = {"name": "autoscaler", "image": "docker.io/rancher/hardened-cluster-autoscaler:lab"}
    ports = [{"name": "udp-53", "port": 53, "protocol": "UDP"}]
    service = {"clusterIP": values["global"]["clusterDNS"], "selector": {"k8s-app": "kube-dns"}, "ports": ports}
    return [
        *admin_account("coredns", release.namespace),
        resource("v1", "Service", name, spec=service),
        _deployment(name, "kube-dns", server, values),
        _deployment(f"{name}-autoscaler", "rke2-coredns-autoscaler", autoscaler, values["autoscaler"]),
    ]
