"""A Helm chart's values."""

from __future__ import annotations

from ....module_utils._base._data import Values


def merge(base: Values, top: Values) -> Values:
    """As Helm does: maps merge, and anything else is replaced."""
    merged = dict(base)
    for key, value in top.items():
        below = merged.get(key)
        merged[key] = merge(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged
