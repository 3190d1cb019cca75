"""The keys that encrypt Secrets, as far as their names tell.

A rotation takes a server's list from [old] to [old, new], [new, old] and [new]. A new key's name holds its time.
"""

from __future__ import annotations

import json
import re
from datetime import datetime

from .._base import _files

# The command of `rke2 secrets-encrypt` that leads to each of the last three.
STAGES = ("prepare", "rotate", "reencrypt")


def config_path(data_dir: str) -> str:
    return f"{data_dir}/server/cred/encryption-config.json"


def key_names(data_dir: str) -> list[str]:
    """The one in use comes first. None while Secrets are not encrypted."""
    try:
        providers = json.loads(_files.read(config_path(data_dir)) or "")["resources"][0]["providers"]
        names = [key["name"] for provider in providers for own in provider.values() for key in own.get("keys", [])]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
    return [] if "identity" in providers[0] else names


def _made(name: str) -> float:
    found = re.search(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[-+]\d\d:\d\d)$", name)
    return datetime.strptime(found[0], "%Y-%m-%dT%H:%M:%S%z").timestamp() if found else 0


def progress(names: list[str]) -> tuple[float, int]:
    """The time of the newest key, and how many stages its rotation has passed. Later sorts higher."""
    newest = max(map(_made, names), default=-1)
    return newest, len(STAGES) if len(names) < 2 else 2 if _made(names[0]) == newest else 1


def is_behind(names: list[str], newest: list[str]) -> bool:
    return bool(names) and progress(names) < progress(newest)
