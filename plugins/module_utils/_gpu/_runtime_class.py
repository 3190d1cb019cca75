"""The RuntimeClass `nvidia`, which one of RKE2's charts makes on most clusters."""

from __future__ import annotations

from .._base import _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube._kubectl import Kubectl

_CLASSES = "/apis/node.k8s.io/v1/runtimeclasses"
LIST = f"{_CLASSES}?fieldSelector=metadata.name=nvidia"
# With these, that chart can take it over.
_METADATA = {
    "name": "nvidia",
    "labels": {"app.kubernetes.io/managed-by": "Helm"},
    "annotations": {
        "meta.helm.sh/release-name": "rke2-runtimeclasses",
        "meta.helm.sh/release-namespace": "kube-system",
    },
}


def will_stay(item: Object) -> bool:
    owners = item["metadata"].get("ownerReferences", [])
    return not any(owner["kind"] == "ClusterPolicy" for owner in owners)


def restore(kubectl: Kubectl, after_operator: bool, timeout: int) -> bool:
    """With `after_operator`, it waits for our GPU Operator to go, and to take the class along."""

    def attempt() -> bool:
        present = kubectl.items(LIST)
        if after_operator and not all(map(will_stay, present)):
            raise KubemeshError("the GPU Operator is still there; see the job kube-system/helm-delete-gpu-operator")
        if not present:
            kubectl.create(
                {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": _METADATA, "handler": "nvidia"}
            )
        return not present

    return _wait.retry(attempt, timeout)
