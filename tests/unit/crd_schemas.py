"""Checks an object against one of upstream's CRDs, as strictly as the API server does."""

import jsonschema
import yaml


def _closed(schema):
    if isinstance(schema, dict):
        if "properties" in schema:
            schema.setdefault("additionalProperties", False)
        for child in [*schema.get("properties", {}).values(), schema.get("items")]:
            _closed(child)
    return schema


def validate(item, crd_path):
    crd = yaml.load(crd_path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]
    assert item["kind"] == crd["names"]["kind"]
    (version,) = (each for each in crd["versions"] if item["apiVersion"] == f"{crd['group']}/{each['name']}")
    jsonschema.validate(item, _closed(version["schema"]["openAPIV3Schema"]))
