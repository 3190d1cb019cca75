"""Stand-in for rke2-ingress-nginx: its class and Service, and no pods."""

from __future__ import annotations

from support.kube import resource
from support.runtime import Json

from . import Release

NAME = "rke2-ingress-nginx"
DEFAULTS: Json = {"controller": {"service": {"enabled": False, "type": "LoadBalancer"}}}
IMAGES: list[str] = []


def render(release: Release, values: Json) -> list[Json]:
    items = [resource("networking.k8s.io/v1", "IngressClass", "nginx", spec={"controller": "k8s.io/ingress-nginx"})]
    settings = values["controller"]["service"]
    if settings.get("enabled"):
        labels = {"app.kubernetes.io/name": NAME, "app.kubernetes.io/component": "controller"}
        spec = {"selector": labels, "ports": [{"name": "http", "port": 80}, {"name": "https", "port": 443}]}
        keys = ("type", "loadBalancerIP", "loadBalancerClass", "externalTrafficPolicy")
        spec |= {key: settings[key] for key in keys if settings.get(key)}
        service = resource("v1", "Service", f"{NAME}-controller", spec=spec)
        service["metadata"] |= {
            "labels": labels | settings.get("labels", {}),
            "annotations": settings.get("annotations", {}),
        }
        items.append(service)
    return items
