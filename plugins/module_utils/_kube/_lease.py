"""The Lease that keeps two runs from changing a cluster at once."""

from __future__ import annotations

import json
import time
from typing import TypedDict

from .._base import _paths, _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from . import _nodes
from ._kubectl import Kubectl

NAME = "kubemesh-roll"
PATH = f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{NAME}"


class Holder(TypedDict):
    identity: str
    seconds_left: int


def holder(lease: Object | None) -> Holder | None:
    """Who holds the Lease and for how much longer; None when it is free or has expired."""
    spec = (lease or {}).get("spec", {})
    left = _nodes.parse_time(spec.get("renewTime")) + spec.get("leaseDurationSeconds", 0) - int(time.time())
    return (
        {"identity": spec["holderIdentity"], "seconds_left": left} if spec.get("holderIdentity") and left > 0 else None
    )


def held_message(held: Holder, what: str = f"the Lease kube-system/{NAME}") -> str:
    return (
        f"another run is changing this cluster: {held['identity'].partition(' ')[0]} holds {what} "
        f"for up to {held['seconds_left']} s more. Wait for it, or, if that run is dead, "
        "pass -e rke2_break_lease=true."
    )


def hold(kubectl: Kubectl, identity: str, seconds: int, replaces: str | None) -> None:
    """Take or renew the Lease. `replaces` names a holder that is known to be gone."""

    def attempt() -> Holder | None:
        lease = kubectl.get(PATH)
        held = holder(lease)
        if held and held["identity"] not in (identity, replaces):
            return held
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
        metadata: Object = {"name": NAME, "namespace": "kube-system", "labels": _paths.OWNER_LABEL}
        metadata["annotations"] = {"kubemesh.cluster/format": "1"}
        if lease:  # of two runs that read the same version, the API lets one write
            metadata["resourceVersion"] = lease["metadata"]["resourceVersion"]
        spec = {"holderIdentity": identity, "leaseDurationSeconds": seconds, "renewTime": now}
        body = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
        kubectl.run("replace" if lease else "create", "--validate=false", "-f", "-", stdin=json.dumps(body))
        return None

    held = _wait.retry(attempt, timeout=60)
    if held:
        raise KubemeshError(held_message(held))


def release(kubectl: Kubectl, identity: str) -> None:
    held = holder(kubectl.get(PATH))
    if held and held["identity"] == identity:
        kubectl.run("delete", "--raw", PATH)
