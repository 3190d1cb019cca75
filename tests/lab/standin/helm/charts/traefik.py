"""Stand-in for rke2-traefik: its class and Service, and no pods."""

from __future__ import annotations

from support.kube import resource
from support.runtime import Json

from . import Release, RenderError

NAME = "rke2-traefik"
DEFAULTS: Json = {"service": {"enabled": True, "type": "ClusterIP", "spec": {}}}
IMAGES: list[str] = []
TYPE_MOVED_IN = 40


def render(release: Release, values: Json) -> list[Json]:
    controller = {"controller": "traefik.io/ingress-controller"}
    items = [resource("networking.k8s.io/v1", "IngressClass", "traefik", spec=controller)]
    settings = values["service"]
    if not settings.get("enabled"):
        return items
    labels = {"app.kubernetes.io/name": NAME}
    spec: Json = {"selector": labels, "ports": [{"name": "web", "port": 80}, {"name": "websecure", "port": 443}]}
    if int(release.version.partition(".")[0] or TYPE_MOVED_IN) < TYPE_MOVED_IN:
        if "type" in settings["spec"]:
            raise RenderError('error converting YAML to JSON: mapping key "type" already defined')
        spec["type"] = settings["type"]
    service = resource("v1", "Service", NAME, spec=spec | settings["spec"])
    service["metadata"] |= {
        "labels": labels | settings.get("labels", {}),
        "annotations": settings.get("annotations", {}),
    }
    return [*items, service]
