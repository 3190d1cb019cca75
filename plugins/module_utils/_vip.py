"""The floating API address, as a host sees it."""

from __future__ import annotations

import re
import ssl

from . import _etcd, _files, _network, _process, _wait
from ._kubectl import Kubectl, warnings_about

MANIFEST = "kubemesh-api-vip.yaml"
NAME = "kubemesh-api-vip"
ANNOTATION = "kubemesh.cluster/api-vip"


def in_manifest(text: str) -> str | None:
    found = re.search(rf"""{ANNOTATION}: ["']?([0-9a-f.:]+)""", text)
    return found[1] if found else None


def wait(kubectl: Kubectl, data_dir: str, address: str, timeout: int) -> tuple[list[str], str]:
    """Wait for a server of this cluster to answer there. Returns the problems, and the node that holds it."""
    context = ssl.create_default_context(cafile=f"{data_dir}/server/tls/server-ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    url = f"https://[{address}]:9345/ping" if ":" in address else f"https://{address}:9345/ping"

    def holder() -> str:
        lease = kubectl.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{NAME}") or {}
        return str(lease.get("spec", {}).get("holderIdentity") or "")

    node, answers = _wait.poll(lambda: (holder(), _etcd.get(url, context, 3) is not None), all, timeout, interval=1)
    if node and answers:
        return [], node
    if node:
        cause = f"{node} holds it. Check that no other machine has that address, and that the network passes ARP"
    else:
        cause = f"no kube-vip pod holds it{_about_pods(kubectl)}"
    return [f"rke2_api_vip {address} does not lead to a server with a certificate for it: {cause}."], node


def _about_pods(kubectl: Kubectl) -> str:
    pods = kubectl.items(f"/api/v1/namespaces/kube-system/pods?labelSelector=app.kubernetes.io/name={NAME}")
    if not pods:
        return f", and there is none{warnings_about(kubectl, 'kube-system', NAME)}"
    name = pods[0]["metadata"]["name"]
    log = kubectl.attempt("logs", "--namespace=kube-system", "--tail=3", name).stdout.strip()
    return warnings_about(kubectl, "kube-system", name) + (f"; {name} says: {log}" if log else "")


def release(data_dir: str) -> None:
    """A kube-vip that is killed leaves the address on the link, where it would fight with the next holder."""
    address = in_manifest(_files.read(f"{data_dir}/server/manifests/{MANIFEST}") or "")
    for entry in _network.addresses() if address else []:
        if entry["address"] == address:
            _process.run(["ip", "address", "delete", f"{address}/{entry['prefix']}", "dev", entry["interface"]])
