"""Stand-in for rke2-runtimeclasses. The classes exist whether or not a node has their handlers."""

from __future__ import annotations

from support.kube import resource
from support.runtime import Json

from . import Release

NAME = "rke2-runtimeclasses"
DEFAULTS: Json = {}
IMAGES: list[str] = []


def render(release: Release, values: Json) -> list[Json]:
    names = ("nvidia", "nvidia-experimental", "crun")
    return [resource("node.k8s.io/v1", "RuntimeClass", name, handler=name) for name in names]
