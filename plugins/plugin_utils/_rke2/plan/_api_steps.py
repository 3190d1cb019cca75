"""What is to be done through the API once the nodes run: labels, taints and L2; and the kubeconfig."""

from __future__ import annotations

from typing import Any

from ....module_utils._base._errors import KubemeshError
from ....module_utils._cilium import _l2
from ....module_utils._kube import _nodes
from ..._base._errors import InvalidValue
from ..._base.kube import _labels
from ..._cilium import _pools
from ..settings import _config
from . import _kubeconfig
from ._state import Cluster, Findings, Host
from .host._host_steps import RESTART, Steps


def node_metadata(cluster: Cluster, steps: dict[str, Steps]) -> list[dict[str, Any]]:
    """The nodes whose labels, taints or leftover cordon need a patch."""
    found = []
    for name, step in steps.items():
        host = cluster.hosts[name]
        registered = [] if host.foreign else _config.flags("node-taint", host.disk_config.get("node-taint"))
        wanted = {
            "host": name,
            "name": host.node_name,
            "labels": {**host.gpu_labels, **host.wanted["rke2_node_labels"]},
            "taints": host.wanted["rke2_node_taints"],
            "registered_taints": list(map(_labels.taint_id, registered)),
            "uncordon": step.action != RESTART,  # left by an interrupted run; a restart lifts its own
        }
        node = cluster.nodes.get(host.node_name)
        if node is None:
            needed = wanted["labels"] or wanted["taints"] or host.member
        else:
            patch = _nodes.metadata_patch(node, wanted["labels"], wanted["taints"], wanted["registered_taints"])
            needed = patch or (node["cordoned_by_us"] and wanted["uncordon"])
        if needed:
            found.append(wanted)
    return found


def l2(cluster: Cluster, writable: list[Host], findings: Findings) -> dict[str, Any]:
    """Empty when L2 is neither wanted nor left over. `versions` is empty until Cilium has registered its CRDs."""
    if not writable:
        return {}
    values = {key: value for key, value in cluster.leading.values.items() if key.startswith("cilium_l2_")}
    observed = (cluster.api or {}).get("l2", {"versions": {}, "objects": []})
    versions = observed["versions"] if len(observed["versions"]) == len(_l2.KINDS) else {}
    staged = _pools.staged(values, versions or dict.fromkeys(_l2.KINDS.values(), ""))
    try:
        differing, stale = _l2.differences(observed["objects"], staged["objects"])
    except KubemeshError as error:
        findings.refuse(None, str(error))
        return {}
    changes = [f"set {item['kind']} {item['metadata']['name']}" for item in differing]
    changes += [f"remove {name} from {resource}" for resource, name in stale]
    if any((server.rke2["l2_staged"] or "") != staged["text"] for server in writable):
        changes.insert(0, "stage the file" if staged["text"] else "remove the staged file")
    if not (staged["objects"] or changes):
        return {}
    return {"values": values, "versions": versions, "hosts": [server.name for server in writable], "changes": changes}


def kubeconfig(cluster: Cluster, servers: list[Host], existing: str | None, findings: Findings) -> dict[str, Any]:
    """`servers` are those that run, or will. `existing` is the file on the controller."""
    # After a restore, only an etcd server has it.
    ca = next((server.rke2["ca"] for server in servers if server.rke2["ca"]), None)
    servers = [server for server in servers if server.shape.api]
    path, name = _kubeconfig.path(cluster.leading), cluster.leading["rke2_cluster_name"]
    try:
        _kubeconfig.check_owner(existing, name, ca)
    except InvalidValue as error:
        findings.refuse(
            None,
            f"{path} {error}, and is not overwritten. Set rke2_kubeconfig_path or rke2_cluster_name to get another "
            "file, or delete this one if that cluster is gone.",
        )
        return {}
    address = _kubeconfig.endpoint(cluster, servers, existing)
    admins = [server.rke2["kubeconfig"] for server in servers if server.member and server.rke2["kubeconfig"]]
    current = bool(admins) and _kubeconfig.render(existing, admins, name, address) == existing
    renewing = any(server.rke2["renew_certificates"] for server in servers)
    fallback = _kubeconfig.direct(cluster, servers, None) if cluster.leading.api_address else {}
    return {"path": path, "name": name, "address": address, "fallback": fallback, "write": renewing or not current}
