"""The list of rke2_host_files on a host. Those files are the user's text, so only the list says that they are ours."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._base import _paths


def listing(modes: Mapping[str, str]) -> str:
    return _paths.HEADER + "".join(f"{modes[path].zfill(4)} {path}\n" for path in sorted(modes))


def modes(text: str | None) -> dict[str, int]:
    return {path: int(mode, 8) for mode, path in re.findall(r"^(0[0-7]{3}) (/.+)$", text or "", re.M)}


def among(files: Mapping[str, str | None]) -> dict[str, int]:
    """Their modes, by the list that is one of these files."""
    return modes(files.get(_paths.HOST_FILES))
