"""kube-vip's manifest."""

from __future__ import annotations

import hashlib
from typing import Any

from ...module_utils._base import _paths
from ...module_utils._base._data import Object
from ...module_utils._rke2 import _vip
from .._base import _yaml

_LABELS = {**_paths.OWNER_LABEL, "app.kubernetes.io/name": _vip.NAME}


def _object(api: str, kind: str, name: str = _vip.NAME, **fields: Any) -> Object:
    scope = {} if kind.startswith("Cluster") else {"namespace": "kube-system"}
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": dict(_LABELS), **scope}, **fields}


def objects(address: str, image: str, nodes: dict[str, list[str]]) -> list[Object]:
    """`nodes` are the servers' names by the link that is to hold the address."""
    rbac = "rbac.authorization.k8s.io"
    leases = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
    rules: dict[str, list[Object]] = {
        "ClusterRole": [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}],
        "Role": [{**leases, "verbs": ["create"]}, {**leases, "resourceNames": [_vip.NAME], "verbs": ["get", "update"]}],
    }
    account = _object("v1", "ServiceAccount")
    account["metadata"]["annotations"] = {_vip.ANNOTATION: address}
    found, subjects = [account], [{"kind": "ServiceAccount", "name": _vip.NAME, "namespace": "kube-system"}]
    for kind, granted in rules.items():
        role = {"apiGroup": rbac, "kind": kind, "name": _vip.NAME}
        found.append(_object(f"{rbac}/v1", kind, rules=granted))
        found.append(_object(f"{rbac}/v1", f"{kind}Binding", roleRef=role, subjects=subjects))
    # While all servers name their link alike, no node is listed, so that a new one changes nothing.
    for link, names in sorted(nodes.items()):
        found.append(_daemon_set(address, image, link, sorted(names) if len(nodes) > 1 else []))
    return found


def _daemon_set(address: str, image: str, link: str, nodes: list[str]) -> Object:
    settings = {
        "address": address,
        "vip_subnet": "128" if ":" in address else "32",
        "vip_interface": link,
        "vip_arp": "true",
        "cp_enable": "true",
        "cp_namespace": "kube-system",
        "port": "6443",
        "vip_leaderelection": "true",
        "vip_leasename": _vip.NAME,
        "prometheus_server": "127.0.0.1:2112",
        # The server's own API, which needs no network plugin. When that fails, the address moves on.
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": "6443",
    }
    environment: list[Object] = [{"name": name, "value": value} for name, value in settings.items()]
    environment.append({"name": "vip_nodename", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}})
    wanted: list[Object] = [{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}]
    wanted += [{"key": "kubernetes.io/hostname", "operator": "In", "values": nodes}] if nodes else []
    container = {
        "name": "kube-vip",
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "args": ["manager"],
        "env": environment,
        "resources": {"requests": {"cpu": "25m", "memory": "32Mi"}},
        "securityContext": {"capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN", "NET_RAW"]}},
    }
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": wanted}]}}
    pod = {
        "serviceAccountName": _vip.NAME,
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        "affinity": {"nodeAffinity": required},
        "tolerations": [{"operator": "Exists"}],
        "containers": [container],
    }
    name = f"{_vip.NAME}-{hashlib.sha256(link.encode()).hexdigest()[:6]}"
    labels = {**_LABELS, "app.kubernetes.io/instance": name}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return _object("apps/v1", "DaemonSet", name, spec=spec)


def images(text: str) -> set[str]:
    pods = [item["spec"]["template"]["spec"] for item in _yaml.load_all(text) if item["kind"] == "DaemonSet"]
    return {pod["containers"][0]["image"] for pod in pods}
