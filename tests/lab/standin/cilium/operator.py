"""The operator: registers the CRDs, late, and then allocates load-balancer addresses."""

from __future__ import annotations

import os
import time

from support import lease
from support.crds import crd
from support.runtime import forever, retry

from . import common, ipam

CRD_DELAY_SECONDS = 15


def main() -> None:
    kube, _ = common.connect()
    common.report_ready(9234)
    if not retry(lambda: kube.find(common.POLICIES), "Looking for CRDs"):
        time.sleep(CRD_DELAY_SECONDS)
    definitions = [
        crd("cilium.io", "CiliumLoadBalancerIPPool", "ciliumloadbalancerippools", ["v2", "v2alpha1"], "Cluster"),
        crd("cilium.io", "CiliumL2AnnouncementPolicy", "ciliuml2announcementpolicies", ["v2alpha1"], "Cluster"),
    ]
    retry(lambda: [kube.apply(definition, "cilium-operator") for definition in definitions], "Creating CRDs")

    def step() -> None:
        if lease.hold(kube, "cilium-operator-resource-lock", os.environ["NODE_NAME"]):
            ipam.reconcile(kube)

    forever(step, 2, "LB IPAM")
