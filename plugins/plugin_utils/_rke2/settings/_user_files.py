"""rke2_host_files: the user's own files that RKE2's config names."""

from __future__ import annotations

import posixpath
import re
from typing import Any, TypedDict

from ....module_utils._base import _paths
from ....module_utils._rke2 import _host_files
from ..._base import _checks
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles

# Each is read back in every run, and kept for a rollback.
LARGEST = 1 << 20
_RESERVED = re.compile(
    rf"{_paths.CONFIG_DIR}(/(config\.yaml.*|registries\.yaml|rke2\.yaml|cilium-l2\.yaml|kubemesh.*))?"
    rf"|({_paths.STATE_DIR}|/etc/rancher/node|/proc|/sys|/dev|/run|/var/run)(/.*)?|.*/server/manifests/.*"
)


class File(TypedDict):
    content: str
    mode: str


def parse(entries: list[Any], local: LocalFiles) -> dict[str, File]:
    """By their paths on the host."""
    checks = {"dest": _dest, "src": lambda name: local.read(str(name)), "content": _text, "mode": _checks.file_mode}
    found: dict[str, File] = {}
    for entry in _checks.named(entries, checks, by="dest"):
        dest, content = entry["dest"], entry.get("src", entry.get("content"))
        if ("src" in entry) == ("content" in entry):
            raise InvalidValue(f'entry "{dest}" needs either src or content. Give one of them.')
        if len(str(content)) > LARGEST:
            raise InvalidValue(f'entry "{dest}" is larger than 1 MiB. Copy that file with a task of your own.')
        found[dest] = File(content=str(content), mode=entry.get("mode", "0600"))
    return found


def _dest(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"/[^\0\r\n]*[^\0\r\n/]", value):
        raise InvalidValue("is not the absolute path of a file. Write one such as /etc/rancher/rke2/oidc-ca.crt.")
    path = "/" + posixpath.normpath(value).lstrip("/")
    if _RESERVED.fullmatch(path) or path == "/":
        raise InvalidValue("belongs to RKE2 or this collection, or does not outlast a reboot. Choose another path.")
    return path


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise InvalidValue("is not text. Write it as a block after `|`, or name a file in src.")
    return value


def files(parsed: dict[str, File]) -> dict[str, str]:
    """With the list of them."""
    listing = {_paths.HOST_FILES: _host_files.listing({path: file["mode"] for path, file in parsed.items()})}
    return {**listing, **{path: file["content"] for path, file in parsed.items()}} if parsed else {}
