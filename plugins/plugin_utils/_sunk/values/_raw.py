"""Laying the user's raw values over ours, so that they add to our mounts and do not replace them."""

from __future__ import annotations

from ....module_utils._base._data import Values

# Lists that Helm would replace whole, and the key by which an item is known.
_KNOWN_BY = {
    "volumes": "name",
    "volumeMounts": "mountPath",
    "storage": "mountPath",
    "env": "name",
    "initContainers": "name",
    "imagePullSecrets": "name",
}


def laid_over(ours: Values, raw: Values) -> Values:
    """Maps merge. In those lists, a raw item replaces only ours of the same name or path."""
    merged = dict(ours)
    for key, value in raw.items():
        below = merged.get(key)
        if isinstance(below, dict) and isinstance(value, dict):
            merged[key] = laid_over(below, value)
        elif key in _KNOWN_BY and isinstance(below, list) and isinstance(value, (list, type(None))):
            given = [item.get(_KNOWN_BY[key]) for item in value or [] if isinstance(item, dict)]
            kept = [item for item in below if not isinstance(item, dict) or item.get(_KNOWN_BY[key]) not in given]
            merged[key] = [*kept, *(value or [])]
        else:
            merged[key] = value
    return merged


def lists_in(values: object) -> Values:
    """Only those lists, at their places."""
    found = (
        {key: value if key in _KNOWN_BY else lists_in(value) for key, value in values.items()}
        if isinstance(values, dict)
        else {}
    )
    return {key: value for key, value in found.items() if value}


def parts(values: object, *path: str) -> Values:
    """The map at that path; an empty one where raw values have put anything else."""
    for key in path:
        values = values.get(key) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}
