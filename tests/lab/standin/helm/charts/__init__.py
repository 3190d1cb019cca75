"""Chart stand-ins. Each module in this folder is one, and defines:

- `NAME`: the chart's name;
- `DEFAULTS`: its default values;
- `IMAGES`: the image names that its pods use, which every node then has as busybox;
- `render(release, values)`: its objects, from the merged values. It may raise `RenderError`.
"""

from __future__ import annotations

import importlib
import pkgutil
from dataclasses import dataclass
from types import ModuleType


class RenderError(Exception):
    """Values that the real chart refuses."""


@dataclass(frozen=True)
class Release:
    name: str
    namespace: str
    version: str


def registry() -> dict[str, ModuleType]:
    modules = [importlib.import_module(f"{__name__}.{entry.name}") for entry in pkgutil.iter_modules(__path__)]
    return {module.NAME: module for module in modules}


def images() -> list[str]:
    return [image for chart in registry().values() for image in chart.IMAGES]
