"""What the agent and the operator share."""

from __future__ import annotations

import os
import signal
import socket

from support.kube import SYSTEM, Kube
from support.runtime import Json, retry, spawn

POOLS = "/apis/cilium.io/v2/ciliumloadbalancerippools"
POLICIES = "/apis/cilium.io/v2alpha1/ciliuml2announcementpolicies"
L2_CLASS = "io.cilium/l2-announcer"


def connect() -> tuple[Kube, dict[str, str]]:
    """The API, and cilium-config. Like Cilium, the stand-ins read it only at start."""
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    kube = Kube.in_pod()
    settings = retry(lambda: kube.get(f"{SYSTEM}/configmaps/cilium-config"), "Unable to contact k8s api-server", 1)
    return kube, settings["data"]


def report_ready(port: int) -> None:
    def answer(listener: socket.socket) -> None:
        while True:
            listener.accept()[0].close()

    spawn(answer, socket.create_server(("127.0.0.1", port)))


def load_balancers(kube: Kube) -> list[Json]:
    services = kube.items("/api/v1/services?fieldSelector=spec.type=LoadBalancer")
    return [service for service in services if service["spec"].get("loadBalancerClass", L2_CLASS) == L2_CLASS]


def addresses(service: Json) -> list[str]:
    return [entry["ip"] for entry in service["status"].get("loadBalancer", {}).get("ingress", [])]


def selects(selector: Json | None, labels: dict[str, str]) -> bool:
    selector = selector or {}
    for rule in selector.get("matchExpressions", []):
        listed, present = labels.get(rule["key"]) in rule.get("values", []), rule["key"] in labels
        if not {"In": listed, "NotIn": not listed, "Exists": present, "DoesNotExist": not present}[rule["operator"]]:
            return False
    return all(labels.get(key) == value for key, value in selector.get("matchLabels", {}).items())


def selects_service(spec: Json, service: Json) -> bool:
    meta = service["metadata"]
    implied = {f"io.kubernetes.service.{key}": meta[key] for key in ("namespace", "name")}
    return selects(spec.get("serviceSelector"), meta.get("labels", {}) | implied)
