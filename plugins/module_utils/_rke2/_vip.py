"""The floating API address, as a host sees it."""

from __future__ import annotations

import re
import ssl

from .._base import _files, _process, _wait
from .._host import _network
from .._kube import _stuck
from .._kube._kubectl import Kubectl, warnings_about
from . import _etcd, _manifests

MANIFEST = "kubemesh-api-vip.yaml"
NAME = "kubemesh-api-vip"
ANNOTATION = "kubemesh.cluster/api-vip"
_PODS = f"/api/v1/namespaces/kube-system/pods?labelSelector=app.kubernetes.io/name={NAME}"


def in_manifest(text: str) -> str | None:
    found = re.search(rf"""{ANNOTATION}: ["']?([0-9a-f.:]+)""", text)
    return found[1] if found else None


def answers(data_dir: str, address: str) -> bool:
    """Whether a server of this cluster answers there, with a certificate for that address."""
    context = ssl.create_default_context(cafile=f"{data_dir}/server/tls/server-ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    url = f"https://[{address}]:9345/ping" if ":" in address else f"https://{address}:9345/ping"
    return _etcd.get(url, context, 3) is not None


def wait(kubectl: Kubectl, data_dir: str, address: str, timeout: int) -> tuple[list[str], str]:
    """Wait for the address to answer. Returns the problems, and the node that holds it."""
    watch = _stuck.Watch()

    def look() -> tuple[str, bool, bool]:
        lease = kubectl.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{NAME}") or {}
        # A server that cannot pull the image could not take the address over.
        pulled = not any(map(_stuck.fails_to_pull, kubectl.items(_PODS)))
        return str(lease.get("spec", {}).get("holderIdentity") or ""), answers(data_dir, address), pulled

    def is_stuck() -> bool:
        return watch.finds([] if MANIFEST in _manifests.unapplied(kubectl, data_dir) else kubectl.items(_PODS))

    node, answering, pulled = _wait.poll(look, all, timeout, 1, is_stuck)
    if node and answering and pulled:
        return [], node
    if watch.causes or not pulled:
        cause = watch.causes[0] if watch.causes else f"a pod cannot pull its image{_about_pods(kubectl)}"
        return [f"kube-vip, which holds rke2_api_vip {address}, does not start: {cause}"], node if answering else ""
    if node:
        cause = f"{node} holds it. Check that no other machine has that address, and that the network passes ARP"
    else:
        cause = f"no kube-vip pod holds it{_about_pods(kubectl)}"
    return [f"rke2_api_vip {address} does not lead to a server with a certificate for it: {cause}."], node


def _about_pods(kubectl: Kubectl) -> str:
    pods = kubectl.items(_PODS)
    if not pods:
        return f", and there is none{warnings_about(kubectl, 'kube-system', NAME)}"
    name = max(pods, key=_stuck.fails_to_pull)["metadata"]["name"]
    log = kubectl.attempt("logs", "--namespace=kube-system", "--tail=3", name).stdout.strip()
    return warnings_about(kubectl, "kube-system", name) + (f"; {name} says: {log}" if log else "")


def release(data_dir: str) -> None:
    """A kube-vip that is killed leaves the address on the link, where it would fight with the next holder."""
    address = in_manifest(_files.read(f"{data_dir}/server/manifests/{MANIFEST}") or "")
    for entry in _network.addresses() if address else []:
        if entry["address"] == address:
            _process.run(["ip", "address", "delete", f"{address}/{entry['prefix']}", "dev", entry["interface"]])
