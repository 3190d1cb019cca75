"""Whether nodes can pull an image, asked with a pod on each."""

from __future__ import annotations

import secrets

from .._base import _paths, _wait
from .._base._data import Object
from . import _stuck
from ._kubectl import Kubectl

_LABELS = {**_paths.OWNER_LABEL, "app.kubernetes.io/name": "kubemesh-image-probe"}
_SELECTOR = ",".join(f"{key}={value}" for key, value in _LABELS.items())


def _pod(node: str, image: str, arguments: list[str]) -> Object:
    container: Object = {"name": "probe", "image": image, "imagePullPolicy": "IfNotPresent", "args": arguments}
    container["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": f"kubemesh-image-probe-{secrets.token_hex(4)}",
            "namespace": "kube-system",
            "labels": _LABELS,
        },
        "spec": {
            "nodeName": node,
            "hostNetwork": True,
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "terminationGracePeriodSeconds": 0,
            "tolerations": [{"operator": "Exists"}],
            "containers": [container],
        },
    }


def problems(kubectl: Kubectl, nodes: list[str], image: str, arguments: list[str], timeout: int) -> list[str]:
    """`arguments` make the image's program end at once."""
    delete, watch = (
        ("delete", "pods", "--namespace=kube-system", f"--selector={_SELECTOR}", "--wait=false"),
        _stuck.Watch(),
    )

    def lacking() -> list[Object]:
        pods = kubectl.items(f"/api/v1/namespaces/kube-system/pods?labelSelector={_SELECTOR}")
        return [pod for pod in pods if not any(c.get("imageID") for c in pod["status"].get("containerStatuses", []))]

    kubectl.run(*delete)  # an interrupted run's
    try:
        for node in nodes:
            kubectl.create(_pod(node, image, arguments))
        left = _wait.poll(lacking, lambda pods: not pods or watch.finds(pods), timeout, 1)
    finally:
        kubectl.attempt(*delete)
    late = [f"{pod['spec']['nodeName']} has not pulled {image} within {timeout} s." for pod in left]
    return (watch.causes or late) if left else []
