"""Taking a node out of a cluster, from a server that stays."""

from __future__ import annotations

import os
import time

from .._base import _paths, _wait
from .._base._errors import KubemeshError
from .._kube._kubectl import Kubectl
from .._rke2 import _etcd

_ETCD = "etcd.rke2.cattle.io"
# A kubelet renews its Lease every 10 s.
_HEARTBEAT = 15


def kubelet_is_alive(kubectl: Kubectl, name: str) -> bool:
    """A Node stays Ready for most of a minute after its host has died, and a drain would wait for it in vain."""

    def renewed() -> str:
        lease = kubectl.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}") or {}
        return str(lease.get("spec", {}).get("renewTime"))

    first = _wait.retry(renewed)
    return _wait.poll(renewed, lambda latest: latest != first, _HEARTBEAT, interval=1) != first


def remove_member(kubectl: Kubectl, data_dir: str, node: str, member: _etcd.Member, timeout: int) -> None:
    """Have RKE2's controller remove the member. etcd itself refuses if that would cost its quorum."""

    has_etcd = os.path.isdir(f"{data_dir}/server/db/etcd/member")

    def present() -> bool:
        if not has_etcd:  # then the controller's receipt has to do
            metadata = (kubectl.get(f"/api/v1/nodes/{node}") or {}).get("metadata", {})
            return not metadata.get("annotations", {}).get(f"{_ETCD}/removed-node-name")
        members = _etcd.members(data_dir)
        if members is None:
            raise KubemeshError("this server's etcd does not answer")
        return any(other["address"] == member["address"] for other in members)

    if _wait.retry(present):
        _wait.retry(lambda: _ask_for_removal(kubectl, node, member))
    began = time.monotonic()
    if _wait.poll(present, lambda still: not still, timeout, interval=1):
        raise KubemeshError(
            f'etcd still has the member "{member["name"]}" at {member["address"]} after {time.monotonic() - began:.0f} '
            "s, so its host keeps its data. See `journalctl -u rke2-server` on the other servers, and run again."
        )


def _ask_for_removal(kubectl: Kubectl, node: str, member: _etcd.Member) -> None:
    """The controller acts only on a Node. A server that died while it joined has none, and gets one for this."""
    if kubectl.get(f"/api/v1/nodes/{node}") is None:
        metadata = {"name": node, "labels": _paths.OWNER_LABEL}
        kubectl.create({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"unschedulable": True}})
    annotations = {
        f"{_ETCD}/node-name": member["name"],
        f"{_ETCD}/node-address": member["address"],
        f"{_ETCD}/remove": "true",
        f"{_ETCD}/removed-node-name": None,
    }
    labels = {"node-role.kubernetes.io/etcd": "true"}
    kubectl.patch("node", node, {"metadata": {"labels": labels, "annotations": annotations}})


def forget_passwords(kubectl: Kubectl, nodes: list[str]) -> None:
    names = [f"{node}.node-password.rke2" for node in nodes]
    options = ("--namespace=kube-system", "--ignore-not-found", "--wait=false")
    _wait.retry(lambda: kubectl.run("delete", "secret", *names, *options, timeout=30 + len(names)))


def delete_nodes(kubectl: Kubectl, nodes: list[str], timeout: int) -> None:
    def problems() -> list[str]:
        listed = {node["metadata"]["name"]: node["metadata"] for node in kubectl.items("/api/v1/nodes")}
        return [f"{name} (finalizers {listed[name].get('finalizers', [])})" for name in nodes if name in listed]

    if not nodes:
        return
    _wait.retry(lambda: kubectl.run("delete", "node", *nodes, "--ignore-not-found", "--wait=false"))
    if left := _wait.until_clear(problems, timeout, interval=1):
        raise KubemeshError(f"after {timeout} s the cluster still has the node {', '.join(left)}")
