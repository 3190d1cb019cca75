"""Upstream's CRDs where the lab was given them, and schemaless ones otherwise."""

from __future__ import annotations

import yaml

from .kube import resource
from .runtime import UPSTREAM, Json

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def crd(
    group: str, kind: str, plural: str, versions: list[str], scope: str, spec: Json = ANYTHING, file_name: str = ""
) -> Json:
    file = UPSTREAM / "crds" / f"{file_name or f'{group}_{plural}'}.yaml"
    if file.exists():
        definition: Json = next(filter(None, yaml.load_all(file.read_text(), yaml.CSafeLoader)))
        definition.pop("status", None)
        return definition
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": ANYTHING}}}
    served = [
        {"name": v, "served": True, "storage": v == versions[0], "schema": schema, "subresources": {"status": {}}}
        for v in versions
    ]
    body = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": served}
    return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=body)
