"""What is to be done through the API once the nodes run: labels and taints, and the kubeconfig."""

from __future__ import annotations

from typing import TypedDict

from ....module_utils._kube import _nodes
from ..._base._errors import InvalidValue
from ..._base.kube import _kubeconfig_file, _labels
from ..settings import _config
from . import _kubeconfig
from ._state import Cluster, Findings, Host
from .host._host_steps import RESTART, Steps


class KubeconfigTarget(TypedDict):
    path: str
    name: str
    address: dict[str, str]
    fallback: dict[str, str]  # a server's own address; empty when `address` is one
    write: bool


def node_metadata(cluster: Cluster, steps: dict[str, Steps]) -> list[_nodes.Metadata]:
    """The nodes whose labels, taints or leftover cordon need a patch."""
    found = []
    for name, step in steps.items():
        host = cluster.hosts[name]
        registered = [] if host.foreign else _config.flags("node-taint", host.disk_config.get("node-taint"))
        wanted: _nodes.Metadata = {
            "host": name,
            "name": host.node_name,
            "labels": {**host.labels, **host.wanted["rke2_node_labels"]},
            "taints": host.wanted.lasting_taints,
            "registered_taints": [
                _labels.taint_id(t) for t in registered if not _labels.is_for_start_up(_labels.key_of(t))
            ],
            "uncordon": step.action != RESTART,  # left by an interrupted run; a restart lifts its own
        }
        node = cluster.nodes.get(host.node_name)
        if node is None:
            needed = bool(wanted["labels"] or wanted["taints"] or host.member)
        else:
            patch = _nodes.metadata_patch(node, wanted["labels"], wanted["taints"], wanted["registered_taints"])
            needed = bool(patch) or (node["cordoned_by_us"] and wanted["uncordon"])
        if needed:
            found.append(wanted)
    return found


def kubeconfig(
    cluster: Cluster, servers: list[Host], existing: str | None, findings: Findings
) -> KubeconfigTarget | None:
    """`servers` are those that run, or will. `existing` is the file on the controller."""
    # After a restore, only an etcd server has it.
    ca = next((server.rke2["ca"] for server in servers if server.rke2["ca"]), None)
    servers = [server for server in servers if server.shape.api]
    path, name = cluster.leading.kubeconfig, cluster.leading["rke2_cluster_name"]
    try:
        _kubeconfig_file.check_owner(existing, name, ca)
    except InvalidValue as error:
        findings.refuse(
            None,
            f"{path} {error}, and is not overwritten. Set rke2_kubeconfig_path or rke2_cluster_name to get another "
            "file, or delete this one if that cluster is gone.",
        )
        return None
    address = _kubeconfig.endpoint(cluster, servers, existing)
    admins = [server.rke2["kubeconfig"] for server in servers if server.member and server.rke2["kubeconfig"]]
    current = bool(admins) and _kubeconfig.render(existing, admins, name, address) == existing
    renewing = any(server.rke2["renew_certificates"] for server in servers)
    # A job's is written with the plan, as soon as a server has one.
    current = current or (bool(admins) and cluster.leading["rke2_job"])
    fallback = _kubeconfig.direct(cluster, servers, None) if cluster.leading.api_address else {}
    return {"path": path, "name": name, "address": address, "fallback": fallback, "write": renewing or not current}
