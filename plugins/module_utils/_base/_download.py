"""Downloads that retry, are checked, and appear whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import ipaddress
import os
import re
import shutil
import time
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any, Callable, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit

from ansible.module_utils.urls import open_url

from ._errors import KubemeshError

T = TypeVar("T")

PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
PAUSES = (1, 3, 9)
_WORTH_RETRYING = (408, 429)


def proxy_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The proxy settings among these, in both of the spellings that programs read."""
    found = {name: environment[name] for name in PROXY_VARIABLES if name in environment}
    return {**found, **{name.lower(): value for name, value in found.items()}}


def digest(path: str) -> str | None:
    total = hashlib.sha256()
    try:
        with open(path, "rb") as stream:
            while block := stream.read(1 << 20):
                total.update(block)
    except FileNotFoundError:
        return None
    return total.hexdigest()


def checksums(text: str) -> dict[str, str]:
    """The digests in a checksum file, by exact file name."""
    return {name: value.lower() for value, name in re.findall(r"^([0-9a-fA-F]{64}) [ *](.+?)\s*$", text, re.M)}


def text(url: str) -> str:
    return _retrying(url, lambda: bytes(_open(url).read()).decode(errors="replace"))


def redirect(url: str) -> str:
    """Where the URL leads; empty when it is no redirect."""

    def ask() -> str:
        try:
            _open(url, follow_redirects="none")
        except HTTPError as error:
            if not 300 <= error.code < 400:
                raise
            return str(error.headers.get("Location", ""))
        return ""

    return _retrying(url, ask)


def file(url: str, path: str, sha256: str | None) -> bool:
    """Have the URL's content at `path`. Returns whether that changed it."""
    before = digest(path)
    if sha256 and before == sha256:
        return False
    os.makedirs(os.path.dirname(path), mode=0o755, exist_ok=True)
    # One name for every try, so that a killed run leaves nothing that the next does not replace.
    partial = os.path.join(os.path.dirname(path), f".{os.path.basename(path)}.partial")

    def fetch() -> str | None:
        with _open(url) as answer, open(partial, "wb") as stream:
            shutil.copyfileobj(answer, stream)
            stream.flush()
            os.fchmod(stream.fileno(), 0o644)
            os.fsync(stream.fileno())
            if getattr(answer, "length", None):  # reading in blocks raises nothing when the peer hangs up
                raise KubemeshError("the transfer was cut short")
        found = digest(partial)
        if sha256 and found != sha256:
            raise KubemeshError(f"its checksum is {found}, and should be {sha256}")
        return found

    try:
        after = _retrying(url, fetch)
        os.replace(partial, path)
    except OSError as error:
        raise KubemeshError(f"cannot write {path}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(partial)
    return after != before


def _open(url: str, **options: Any) -> Any:
    return open_url(url, timeout=60, use_proxy=not in_direct_range(urlsplit(url).hostname or ""), **options)


def in_direct_range(host: str) -> bool:
    """Go, and so RKE2, takes address ranges in NO_PROXY. Python does not."""
    for entry in (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(","):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def _retrying(url: str, action: Callable[[], T]) -> T:
    pauses = list(PAUSES)
    while True:
        try:
            return action()
        except (OSError, HTTPException, KubemeshError) as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            final = isinstance(error, HTTPError) and error.code < 500 and error.code not in _WORTH_RETRYING
            if final or not pauses:
                tries = "" if final else f" in {len(PAUSES) + 1} tries"
                raise KubemeshError(f"cannot download {url}{tries}: {error}") from error
        time.sleep(pauses.pop(0))


def listed_file(url: str, path: str, checksums_url: str) -> bool:
    """A file of a release, which must match the release's list of checksums."""
    name = url.rpartition("/")[2]
    if not (sha256 := checksums(text(checksums_url)).get(name)):
        raise KubemeshError(f"{checksums_url} has no checksum for {name}. Check rke2_download_url.")
    return file(url, path, sha256)
