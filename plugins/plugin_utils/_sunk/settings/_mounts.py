"""Shared folders beside /home."""

from __future__ import annotations

import posixpath
import re
from typing import Any

from ....module_utils._base._data import Vars
from ..._base import _checks
from ..._base._errors import InvalidValue

_KINDS = ("nfs", "claim", "host_path")
# A mount at one of these would hide what the images need.
_TAKEN = re.compile(
    r"/(home|etc|run|usr|var|usr/(s?bin|lib|local)|var/spool|(etc/slurm|s?bin|lib|lib64|dev|proc|sys)(/.*)?|)"
)
dns_name = _checks.text(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", "Use small letters, digits, '-' and '.'.")


def export(value: Any) -> str:
    if re.search(r"\.svc(\.cluster\.local)?:", str(value)):
        raise InvalidValue(f'is "{value}". The kubelet mounts it, and knows no Service names. Use the ClusterIP.')
    return str(_checks.text(r"\S+:/\S*", "Write server:/path.")(value))


def absolute(value: Any) -> str:
    written = _checks.text(r"/[^:\x00-\x1f]*", "Write an absolute path, with no colon.")(value)
    return posixpath.normpath(f"/{written.lstrip('/')}")


def _path(value: Any) -> str:
    if _TAKEN.fullmatch(path := absolute(value)):
        raise InvalidValue(f'is "{value}", which the pods need for themselves. Choose another, such as /data.')
    return path


def parse(written: list[Any]) -> list[Vars]:
    checks = {"path": _path, "nfs": export, "claim": dns_name, "host_path": absolute, "read_only": _checks.flag}
    mounts = _checks.named(written, checks, "path")
    for mount in mounts:
        if sum(kind in mount for kind in _KINDS) != 1:
            raise InvalidValue(f'entry "{mount["path"]}" needs exactly one of {", ".join(_KINDS)}. Keep one.')
    return mounts
