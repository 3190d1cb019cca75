"""rke2_api_vip: the checks that need the hosts, and kube-vip's manifest."""

from __future__ import annotations

import hashlib
import ipaddress
from typing import Any

from ...module_utils._base import _paths
from ...module_utils._rke2 import _vip
from .._base import _yaml
from .._base._errors import some
from .._rke2.plan import _shared
from .._rke2.plan._state import Cluster, Findings, Host

_LABELS = {**_paths.OWNER_LABEL, "app.kubernetes.io/name": _vip.NAME}


def plan(cluster: Cluster, findings: Findings) -> None:
    """Add the manifest to `cluster.addon_manifests`."""
    address = cluster.leading["rke2_api_vip"]
    if not address:
        return
    held = _shared.held(cluster).get(_vip.MANIFEST, "")
    ours = any(
        _vip.in_manifest(_shared.ours(s).get(_vip.MANIFEST, "")) == address for s in cluster.servers if s.reachable
    )
    for host in (host for host in cluster.hosts.values() if host.reachable):
        if address in host.node_ip:
            findings.refuse(host, f"rke2_api_vip {address} is this node's own address. Use one that no host has.")
        elif not ours and any(entry["address"] == address for entry in host.machine["addresses"]):
            findings.refuse(
                host,
                f"it has rke2_api_vip {address} already, and not from us. If something else floats that address, set "
                "rke2_api_address to it instead. If not, use one that no host has.",
            )
    nodes: dict[str, list[str]] = {}
    for server in cluster.servers:
        if (server.member or server.changeable) and server.shape.api:
            nodes.setdefault(_link(server, address, findings), []).append(server.node_name)
    # A server that cannot be seen may be on another link, which the manifest is not to forget.
    keep = ours and held and not all(server.reachable for server in cluster.servers)
    objects = _objects(address, cluster.leading["rke2_api_vip_image"], nodes)
    cluster.addon_manifests[_vip.MANIFEST] = held if keep else _paths.HEADER + _yaml.dump(*objects)


def new_image(cluster: Cluster, manifests: dict[str, str]) -> dict[str, Any]:
    """The arguments of rke2_api_vip_image; empty unless a running kube-vip is to get another image."""

    def images(text: str) -> set[str]:
        pods = [item["spec"]["template"]["spec"] for item in _yaml.load_all(text) if item["kind"] == "DaemonSet"]
        return {pod["containers"][0]["image"] for pod in pods}

    held = _shared.held(cluster).get(_vip.MANIFEST, "")
    new = images(manifests.get(_vip.MANIFEST, "")) - images(held)
    nodes = [s.node_name for s in cluster.members if s.shape.api and cluster.nodes.get(s.node_name, {}).get("ready")]
    address = _vip.in_manifest(held)
    return {"address": address, "image": new.pop(), "nodes": nodes} if address and new and nodes else {}


def _link(server: Host, address: str, findings: Findings) -> str:
    """Left to itself, kube-vip takes the link of the default route."""
    own = [entry for entry in server.machine["addresses"] if entry["address"] != address]
    networks = {ipaddress.ip_network(f"{e['address']}/{e['prefix']}", strict=False): e["interface"] for e in own}
    for network, link in networks.items():
        if ipaddress.ip_address(address) in network:
            return str(link)
    findings.refuse(
        server,
        f"rke2_api_vip {address} is on none of its networks ({some(map(str, networks))}), and is announced by ARP. "
        "Use a free address of a network that all servers are on, or a load balancer as rke2_api_address.",
    )
    return ""


def _object(api: str, kind: str, name: str = _vip.NAME, **fields: Any) -> dict[str, Any]:
    scope = {} if kind.startswith("Cluster") else {"namespace": "kube-system"}
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": dict(_LABELS), **scope}, **fields}


def _objects(address: str, image: str, nodes: dict[str, list[str]]) -> list[dict[str, Any]]:
    rbac = "rbac.authorization.k8s.io"
    leases = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
    rules: dict[str, list[dict[str, Any]]] = {
        "ClusterRole": [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}],
        "Role": [{**leases, "verbs": ["create"]}, {**leases, "resourceNames": [_vip.NAME], "verbs": ["get", "update"]}],
    }
    account = _object("v1", "ServiceAccount")
    account["metadata"]["annotations"] = {_vip.ANNOTATION: address}
    objects, subjects = [account], [{"kind": "ServiceAccount", "name": _vip.NAME, "namespace": "kube-system"}]
    for kind, granted in rules.items():
        role = {"apiGroup": rbac, "kind": kind, "name": _vip.NAME}
        objects.append(_object(f"{rbac}/v1", kind, rules=granted))
        objects.append(_object(f"{rbac}/v1", f"{kind}Binding", roleRef=role, subjects=subjects))
    # While all servers name their link alike, no node is listed, so that a new one changes nothing.
    for link, names in sorted(nodes.items()):
        objects.append(_daemon_set(address, image, link, sorted(names) if len(nodes) > 1 else []))
    return objects


def _daemon_set(address: str, image: str, link: str, nodes: list[str]) -> dict[str, Any]:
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
    environment: list[dict[str, Any]] = [{"name": name, "value": value} for name, value in settings.items()]
    environment.append({"name": "vip_nodename", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}})
    wanted: list[dict[str, Any]] = [{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}]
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
