"""Stand-in for rke2-cilium: cilium-config, the agent DaemonSet and the operator."""

from __future__ import annotations

import hashlib
import json

from support.kube import admin_account, resource
from support.pods import host_pod, python
from support.runtime import CODE, Json

from . import Release, RenderError

NAME = "rke2-cilium"
AGENT_IMAGE = "docker.io/rancher/mirrored-cilium-cilium"
OPERATOR_IMAGE = "docker.io/rancher/mirrored-cilium-operator-generic"
TAGS = {"1.18.000": "v1.18.0", "1.18.401": "v1.18.4"}
IMAGES = [f"{image}:{tag}" for image in (AGENT_IMAGE, OPERATOR_IMAGE) for tag in TAGS.values()]
OPERATOR_TOLERATES = (
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node-role.kubernetes.io/etcd",
    "node.kubernetes.io/not-ready",
    "node.cloudprovider.kubernetes.io/uninitialized",
)
DEFAULTS: Json = {
    "kubeProxyReplacement": "false",
    "l2announcements": {},
    "k8sClientRateLimit": {},
    "tolerations": [{"operator": "Exists"}],
    "operator": {"replicas": 2, "tolerations": [{"key": key, "operator": "Exists"} for key in OPERATOR_TOLERATES]},
}


def _settings(values: Json) -> dict[str, str]:
    replacement = str(values["kubeProxyReplacement"]).lower()
    if replacement not in ("true", "false"):
        raise RenderError("kubeProxyReplacement must be explicitly set to a valid value (true or false) to continue.")
    l2, limit, devices = values["l2announcements"], values["k8sClientRateLimit"], values.get("devices")
    if not isinstance(l2.get("enabled", False), bool) or not all(isinstance(n, int) for n in limit.values() if n):
        raise RenderError("values don't meet the specifications of the schema: l2announcements or k8sClientRateLimit")
    settings = {
        "ipam": "kubernetes",
        "kube-proxy-replacement": replacement,
        "k8s-client-qps": limit.get("qps"),
        "k8s-client-burst": limit.get("burst"),
        "devices": " ".join(devices) if isinstance(devices, list) else devices,
        "debug": str(values.get("debug", {}).get("enabled", False)).lower(),
    }
    if l2.get("enabled"):
        settings |= {
            "enable-l2-announcements": "true",
            "l2-announcements-lease-duration": l2.get("leaseDuration"),
            "l2-announcements-renew-deadline": l2.get("leaseRenewDeadline"),
            "l2-announcements-retry-period": l2.get("leaseRetryPeriod"),
        }
    return {key: str(value) for key, value in settings.items() if value} | dict(values.get("extraConfig", {}))


def _pod(name: str, image: str, port: int, values: Json, writable: tuple[str, ...] = ()) -> Json:
    env = {"PATH": f"{CODE}/cilium/bin:/usr/sbin:/usr/bin:/bin", "SERVICE_CIDR": values["global"]["serviceCIDR"]}
    if values.get("k8sServiceHost"):
        env["KUBERNETES_SERVICE_HOST"] = values["k8sServiceHost"]
    if values.get("k8sServicePort"):
        env["KUBERNETES_SERVICE_PORT"] = str(values["k8sServicePort"])
    probe = {"tcpSocket": {"host": "127.0.0.1", "port": port}, "periodSeconds": 2}
    container = {
        "name": name,
        "image": image,
        "command": python(name.replace("-", ".")),
        "readinessProbe": probe,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
    }
    return host_pod(container, env=env, writable=writable) | {"serviceAccountName": "cilium"}


def _workload(kind: str, name: str, selector: Json, pod: Json, values: Json, checksum: str, **spec: object) -> Json:
    """A pod changes with cilium-config only when it is given the checksum."""
    labels = selector | {"app.kubernetes.io/name": pod["containers"][0]["name"], "app.kubernetes.io/part-of": "cilium"}
    annotations = values.get("podAnnotations", {}) | (
        {"cilium.io/cilium-configmap-checksum": checksum} if checksum else {}
    )
    pod = pod | {"tolerations": values.get("tolerations", []), "nodeSelector": values.get("nodeSelector", {})}
    template = {"metadata": {"labels": labels | values.get("podLabels", {}), "annotations": annotations}, "spec": pod}
    item = resource("apps/v1", kind, name, spec={"selector": {"matchLabels": selector}, "template": template, **spec})
    item["metadata"] |= {"labels": labels, "annotations": values.get("annotations", {})}
    return item


def _agent(tag: str, values: Json, checksum: str) -> Json:
    pod = _pod("cilium-agent", f"{AGENT_IMAGE}:{tag}", 9879, values, ("/etc/cni/net.d", "/run/cilium"))
    pod["priorityClassName"] = "system-node-critical"
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 2}}
    checksum = checksum if values.get("rollOutCiliumPods") else ""
    return _workload("DaemonSet", "cilium", {"k8s-app": "cilium"}, pod, values, checksum, updateStrategy=strategy)


def _operator(tag: str, values: Json, checksum: str) -> Json:
    own, selector = values["operator"], {"io.cilium/app": "operator", "name": "cilium-operator"}
    pod = _pod("cilium-operator", f"{OPERATOR_IMAGE}:{tag}", 9234, values)
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"io.cilium/app": "operator"}}}
    pod["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    rolling = {"maxSurge": "25%", "maxUnavailable": "100%" if own["replicas"] == 1 else "50%"}
    spec = {"replicas": own["replicas"], "strategy": {"type": "RollingUpdate", "rollingUpdate": rolling}}
    return _workload(
        "Deployment", "cilium-operator", selector, pod, own, checksum if own.get("rollOutPods") else "", **spec
    )


def render(release: Release, values: Json) -> list[Json]:
    settings, tag = _settings(values), TAGS[release.version]
    checksum = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
    return [
        *admin_account("cilium", release.namespace),
        resource("v1", "ConfigMap", "cilium-config", data=settings),
        _agent(tag, values, checksum),
        _operator(tag, values, checksum),
    ]
