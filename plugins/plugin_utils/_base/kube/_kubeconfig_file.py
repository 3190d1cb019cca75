"""Reading a kubeconfig, which may be any cluster's."""

from __future__ import annotations

import base64

from ....module_utils._base._data import Object
from .. import _yaml
from .._errors import InvalidValue


def entries(config: Object, kind: str) -> Object:
    return {entry["name"]: entry[kind] for entry in config.get(f"{kind}s") or []}


def load(text: str | None) -> Object:
    try:
        config = _yaml.load_map(text)
        for kind in ("cluster", "user", "context"):
            entries(config, kind)
    except (InvalidValue, KeyError, TypeError):
        config = {"kind": None}
    if config and config.get("kind") != "Config":
        raise InvalidValue("is not a kubeconfig")
    return config


def check_owner(existing: str | None, name: str, ca: str | None) -> None:
    """Raises unless the file is empty, or is known by its CA to be this cluster's."""
    clusters = entries(load(existing), "cluster")
    ours = base64.b64encode((ca or "").encode()).decode()
    for other, cluster in ({name: clusters[name]} if name in clusters else clusters).items():
        if not ca or cluster.get("certificate-authority-data") != ours:
            raise InvalidValue(f'holds another cluster ("{other}" at {cluster.get("server")})')
