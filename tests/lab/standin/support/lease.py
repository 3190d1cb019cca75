"""Leader election on a Lease in kube-system."""

from __future__ import annotations

import time
from datetime import datetime
from http import HTTPStatus

from .kube import ApiError, Kube, resource
from .runtime import timestamp

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"


def hold(kube: Kube, name: str, identity: str, seconds: int = 15) -> bool:
    """Takes or renews the lease, unless someone else holds it."""
    lease = kube.find(f"{LEASES}/{name}")
    if lease and lease["spec"].get("holderIdentity"):
        age = time.time() - datetime.fromisoformat(lease["spec"]["renewTime"]).timestamp()
        mine = lease["spec"]["holderIdentity"] == identity
        if age < (seconds / 3 if mine else seconds):
            return bool(mine)
    spec = {"holderIdentity": identity, "leaseDurationSeconds": seconds, "renewTime": f"{timestamp()[:-1]}.000000Z"}
    try:
        if lease:
            kube.request("PUT", f"{LEASES}/{name}", lease | {"spec": spec})
        else:
            kube.request("POST", LEASES, resource("coordination.k8s.io/v1", "Lease", name, spec=spec))
    except ApiError as error:
        if error.status == HTTPStatus.CONFLICT:
            return False
        raise
    return True
