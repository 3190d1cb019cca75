"""Upstream's own programs and charts, from the folder that LAB_REAL names. docs/lab.md has its form."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

# support.runtime is not imported, because images/runtime.py runs for every container.
FOLDER = Path("/opt/lab/real")


class Image(NamedTuple):
    layers: list[Path]  # the topmost first
    config: dict[str, Any]


def images(part: str = "*") -> dict[str, Image]:
    return {
        name: Image([file.parent / layer for layer in image["layers"]], image["config"])
        for file in FOLDER.glob(f"{part}/part.json")
        for name, image in json.loads(file.read_text()).get("images", {}).items()
    }


def charts() -> list[Path]:
    return sorted(FOLDER.glob("*/charts/*.tgz"))


def program(part: str, name: str) -> Path | None:
    path = FOLDER / part / "bin" / name
    return path if path.exists() else None
