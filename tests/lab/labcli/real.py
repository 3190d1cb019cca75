"""LAB_REAL: a folder of upstream's own programs and charts, which take the place of their stand-ins."""

from __future__ import annotations

import json
import os
from pathlib import Path

from .layout import REPO, LabError


def folder() -> Path | None:
    named = os.environ.get("LAB_REAL")
    return Path(named).resolve() if named else None


def parts() -> dict[str, str]:
    """The release of each part, once the folder is found to be whole."""
    root = folder()
    if root is None:
        return {}
    if root.is_relative_to(REPO):
        raise LabError(f"LAB_REAL is {root}. Keep upstream's programs outside the repository")
    found = {file.parent.name: _release(file) for file in sorted(root.glob("*/part.json"))}
    if not found:
        raise LabError(f"LAB_REAL is {root}, which has no <part>/part.json. See docs/lab.md")
    return found


def _release(file: Path) -> str:
    try:
        part = json.loads(file.read_text())
        for name, image in part.get("images", {}).items():
            for layer in (file.parent / layer for layer in image["layers"]):
                if not (layer.is_dir() and layer.resolve().is_relative_to(file.parents[1])):
                    raise LabError(f"{file}: {name} has the layer {layer}, which is no folder inside LAB_REAL")
            if not isinstance(image["config"], dict):
                raise LabError(f"{file}: the config of {name} is not a map")
        return str(part["release"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LabError(f"{file} is not as docs/lab.md describes: {error!r}") from None


def run_options() -> list[str]:
    return [f"--volume={root}:/opt/lab/real:ro"] if (root := folder()) else []


def summary() -> str:
    listed = ", ".join(f"{name} {release}" for name, release in parts().items())
    return f"real, from LAB_REAL: {listed}"
